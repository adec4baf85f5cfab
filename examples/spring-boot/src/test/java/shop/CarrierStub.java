package shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** The carrier's API, on the loopback address. */
final class CarrierStub implements AutoCloseable {
  private final HttpServer server;
  private final List<String> keys = new CopyOnWriteArrayList<>();
  private final AtomicInteger refusals = new AtomicInteger();

  CarrierStub() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/parcels", this::book);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Answers that many of the next calls with 429. */
  void throttle(int calls) {
    refusals.set(calls);
  }

  /** Returns how many calls have had this idempotency key. */
  long calls(Object key) {
    return keys.stream().filter(key.toString()::equals).count();
  }

  private void book(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getRequestBody().readAllBytes();
      keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"));
      if (refusals.getAndDecrement() > 0) {
        exchange.getResponseHeaders().set("Retry-After", "0");
        exchange.sendResponseHeaders(429, -1);
        return;
      }
      byte[] parcel = "{\"tracking_code\": \"TC-1\"}".getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(201, parcel.length);
      exchange.getResponseBody().write(parcel);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
