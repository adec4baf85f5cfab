package dev.mailroom.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Stands between an AWS client and a local server, to count, delay and break requests. */
public final class HttpProxy implements AutoCloseable {
  /** What becomes of one request. */
  public enum Fault {
    NONE,
    /** The connection is cut, and the server never sees the request. */
    CUT,
    /** The request is accepted and never answered. */
    HANG,
    /** It is answered as AWS answers an unknown key. */
    BAD_CREDENTIALS
  }

  private static final Pattern ACTION = Pattern.compile("(?i)x-amz-target: \\w+\\.(\\w+)");
  private static final Pattern LENGTH = Pattern.compile("(?i)content-length: (\\d+)");

  private final URI server;
  private final Duration delay;
  private final ServerSocket listener;
  private final Map<String, Integer> counts = new ConcurrentHashMap<>();
  private volatile BiConsumer<String, String> observer = (action, request) -> {};
  private volatile BiFunction<String, String, Answer> rule = (action, request) -> null;
  private volatile Function<String, Fault> faults = action -> Fault.NONE;

  public HttpProxy(URI server, Duration delay) {
    this.server = server;
    this.delay = delay;
    try {
      listener = new ServerSocket(0, 500, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    inBackground(
        () -> {
          while (true) {
            Socket client = listener.accept();
            inBackground(() -> serve(client));
          }
        });
  }

  public URI endpoint() {
    return URI.create("http://127.0.0.1:" + listener.getLocalPort());
  }

  /** Picks each request's fault by its action, such as "ReceiveMessage". */
  public void inject(Function<String, Fault> faults) {
    this.faults = faults;
  }

  /** What the proxy says in place of the server. */
  public record Answer(int status, String body) {
    public static Answer error(String code, String message) {
      return new Answer(400, "{\"__type\":\"%s\",\"message\":\"%s\"}".formatted(code, message));
    }
  }

  /**
   * Lets a rule answer a request itself, by its action and whole text. With null, the server does.
   */
  public void answer(BiFunction<String, String, Answer> rule) {
    this.rule = rule;
  }

  /** Shows the observer each request's action and whole text. */
  public void observe(BiConsumer<String, String> observer) {
    this.observer = observer;
  }

  public int requests(String action) {
    return counts.getOrDefault(action, 0);
  }

  public int requests() {
    return counts.values().stream().mapToInt(Integer::intValue).sum();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }

  private void serve(Socket client) throws IOException, InterruptedException {
    try (client;
        Socket upstream = new Socket()) {
      client.setTcpNoDelay(true);
      upstream.setTcpNoDelay(true);
      InputStream in = new BufferedInputStream(client.getInputStream());
      while (true) {
        ByteArrayOutputStream request = readHead(in);
        String head = request.toString(ISO_8859_1);
        request.write(in.readNBytes(Integer.parseInt(find(LENGTH, head, "0"))));
        String action = find(ACTION, head, "other");
        counts.merge(action, 1, Integer::sum);
        observer.accept(action, request.toString(ISO_8859_1));
        Fault fault = faults.apply(action);
        if (fault == Fault.CUT) {
          return;
        }
        Answer own =
            fault == Fault.BAD_CREDENTIALS
                ? new Answer(403, "{\"__type\":\"InvalidClientTokenId\"}")
                : rule.apply(action, request.toString(ISO_8859_1));
        if (own != null) {
          reply(client, own.status, own.body);
        } else if (fault == Fault.NONE) {
          Thread.sleep(delay.toMillis());
          connect(upstream, client);
          request.writeTo(upstream.getOutputStream());
        }
      }
    }
  }

  /** Only for a request, as an idle connection would hold up a server with one thread. */
  private void connect(Socket upstream, Socket client) throws IOException {
    if (!upstream.isConnected()) {
      upstream.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), server.getPort()));
      inBackground(
          () -> {
            try (client) {
              upstream.getInputStream().transferTo(client.getOutputStream());
            }
          });
    }
  }

  private static void reply(Socket client, int status, String body) throws IOException {
    client
        .getOutputStream()
        .write(
            "HTTP/1.1 %d No\r\nContent-Length: %d\r\n\r\n%s"
                .formatted(status, body.length(), body)
                .getBytes(ISO_8859_1));
  }

  private static ByteArrayOutputStream readHead(InputStream in) throws IOException {
    ByteArrayOutputStream head = new ByteArrayOutputStream();
    for (int lastFour = 0; lastFour != 0x0d0a0d0a; ) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      head.write(next);
      lastFour = (lastFour << 8) | next;
    }
    return head;
  }

  private static String find(Pattern header, String head, String otherwise) {
    Matcher found = header.matcher(head);
    return found.find() ? found.group(1) : otherwise;
  }

  private interface Task {
    void run() throws IOException, InterruptedException;
  }

  private static void inBackground(Task task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException | InterruptedException closed) {
                // Either side hanging up is how a connection ends.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }
}
