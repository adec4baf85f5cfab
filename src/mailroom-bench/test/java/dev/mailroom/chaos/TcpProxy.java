package dev.mailroom.chaos;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.mailroom.chaos.Weather.Trouble;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/**
 * Stands before a local MongoDB, PostgreSQL or Redis, and troubles the connections whose first
 * bytes hold a text.
 */
final class TcpProxy implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final int serverPort;
  private final String marker;
  private final Weather weather;

  TcpProxy(int serverPort, String marker, Weather weather) throws IOException {
    this.serverPort = serverPort;
    this.marker = marker;
    this.weather = weather;
    inBackground(
        () -> {
          while (true) {
            Socket client = listener.accept();
            inBackground(() -> serve(client));
          }
        });
  }

  String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  private boolean serve(Socket client) throws IOException {
    try (client;
        Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      byte[] buffer = new byte[65_536];
      int length = client.getInputStream().read(buffer);
      boolean troubled = length > 0 && new String(buffer, 0, length, ISO_8859_1).contains(marker);
      inBackground(() -> reply(server, client, troubled));
      for (;
          length > 0 && !(troubled && weather.strikes(Trouble.OUTAGE));
          length = client.getInputStream().read(buffer)) {
        server.getOutputStream().write(buffer, 0, length);
      }
      return true;
    }
  }

  private boolean reply(Socket server, Socket client, boolean troubled)
      throws IOException, InterruptedException {
    try (client) {
      byte[] buffer = new byte[65_536];
      for (int length;
          (length = server.getInputStream().read(buffer)) > 0
              && !(troubled && weather.strikes(Trouble.DROPPED_REPLIES)); ) {
        if (troubled && weather.strikes(Trouble.DELAYED_REPLIES)) {
          Thread.sleep(Fault.PAST_A_LEASE.toMillis());
        }
        client.getOutputStream().write(buffer, 0, length);
      }
      return true;
    }
  }

  /** Either side hanging up is how a task ends. */
  private static void inBackground(Callable<Boolean> task) {
    Thread thread = new Thread(new FutureTask<>(task));
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
