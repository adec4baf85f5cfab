package dev.mailroom.testing;

import dev.mailroom.internal.Daemons;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;

/** A TCP proxy before local servers, whose new connections go where the test says. */
public final class Switchboard implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final List<Socket> open = new CopyOnWriteArrayList<>();
  private final Executor threads = Daemons.named("switchboard");
  private volatile int target;
  private volatile boolean swallows;

  public Switchboard(int target) throws IOException {
    this.target = target;
    threads.execute(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** The connections that are open stay where they are. */
  public void pointAt(int port) {
    target = port;
  }

  /** Keeps the connections open, and passes nothing on from now. */
  public void swallow() {
    swallows = true;
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
        open.addAll(List.of(client, server));
        threads.execute(() -> copy(client, server));
        threads.execute(() -> copy(server, client));
      }
    } catch (IOException closed) {
      // The test has ended.
    }
  }

  private void copy(Socket from, Socket to) {
    try (from;
        to) {
      byte[] buffer = new byte[65_536];
      for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
        if (!swallows) {
          to.getOutputStream().write(buffer, 0, length);
        }
      }
    } catch (IOException hungUp) {
      // That is how a connection ends.
    }
  }

  /** Cuts every connection, and takes no more. */
  public void cut() throws IOException {
    listener.close();
    for (Socket socket : open) {
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    cut();
  }
}
