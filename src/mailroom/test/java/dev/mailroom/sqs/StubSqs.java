package dev.mailroom.sqs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import software.amazon.awssdk.services.sqs.SqsClient;

/** A server that gives the SDK the answers of SQS that ElasticMQ never gives. */
final class StubSqs implements AutoCloseable {
  private final HttpServer server;
  private final SqsClient client;
  private final AtomicInteger requests = new AtomicInteger();
  private volatile int status;
  private volatile String body;

  /** Until it has been given an answer, it accepts each request and never answers it. */
  StubSqs() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::serve);
    server.start();
    client = TestSqs.client(URI.create(endpoint()));
  }

  SqsClient client() {
    return client;
  }

  String urlOf(String queue) {
    return endpoint() + "/000000000000/" + queue;
  }

  int requests() {
    return requests.get();
  }

  void answer(String json) {
    status = 200;
    body = json;
  }

  /** Fails the whole request. */
  void answerError(String code, String message) {
    status = 400;
    body = "{\"__type\":\"%s\",\"message\":\"%s\"}".formatted(code, message);
  }

  /** Accepts a batch of one, and fails its entry. */
  void answerFailedEntry(String code, String message) {
    answer(
        "{\"Successful\":[],\"Failed\":[{\"Id\":\"0\",\"SenderFault\":true,\"Code\":\"%s\",\"Message\":\"%s\"}]}"
            .formatted(code, message));
  }

  private String endpoint() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private void serve(HttpExchange exchange) throws IOException {
    requests.incrementAndGet();
    exchange.getRequestBody().readAllBytes();
    if (body != null) {
      byte[] bytes = body.getBytes(UTF_8);
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
      exchange.close();
    }
  }

  @Override
  public void close() {
    client.close();
    server.stop(0);
  }
}
