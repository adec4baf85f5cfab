package dev.mailroom.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.mailroom.chaos.Weather.Trouble;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Stands before a local SQS or DynamoDB, and answers as AWS does on a bad day. */
final class AwsProxy implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final HttpServer listener =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final URI server;
  private final Weather weather;

  AwsProxy(URI server, Weather weather) throws IOException {
    this.server = server;
    this.weather = weather;
    listener.createContext("/", this::serve);
    listener.setExecutor(threads);
    listener.start();
  }

  String endpoint() {
    return "http://127.0.0.1:" + listener.getAddress().getPort();
  }

  /** Closing an exchange without an answer cuts its connection. */
  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String action = exchange.getRequestHeaders().getFirst("X-Amz-Target");
      String request = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      if (weather.strikes(Trouble.OUTAGE)) {
        return;
      }
      if (weather.strikes(Trouble.THROTTLING)) {
        answer(exchange, 400, "{\"__type\":\"ThrottlingException\"}");
      } else if (action.endsWith("DeleteMessageBatch")
          && weather.strikes(Trouble.PARTIAL_FAILURES)) {
        answer(exchange, 200, "{\"Successful\":[],\"Failed\":[]}");
      } else {
        forward(exchange, action, request);
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  private void forward(HttpExchange exchange, String action, String body)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(server).POST(HttpRequest.BodyPublishers.ofString(body));
    for (String header : List.of("X-Amz-Target", "Content-Type", "Authorization")) {
      request.header(header, exchange.getRequestHeaders().getFirst(header));
    }
    HttpResponse<String> reply = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    if (weather.strikes(Trouble.DELAYED_REPLIES)) {
      Thread.sleep(Fault.PAST_A_LEASE.toMillis());
    }
    if (!weather.strikes(Trouble.DROPPED_REPLIES)) {
      boolean partly =
          reply.statusCode() == 200
              && action.endsWith("Batch")
              && weather.strikes(Trouble.PARTIAL_FAILURES);
      answer(exchange, reply.statusCode(), partly ? failFirst(reply.body()) : reply.body());
    }
  }

  private static String failFirst(String reply) throws IOException {
    ObjectNode batch = (ObjectNode) JSON.readTree(reply);
    JsonNode first = batch.withArrayProperty("Successful").remove(0);
    if (first != null) {
      ArrayNode failed =
          batch.path("Failed").isArray()
              ? batch.withArrayProperty("Failed")
              : batch.putArray("Failed");
      failed
          .addObject()
          .put("Id", first.path("Id").asText())
          .put("Code", "InternalError")
          .put("SenderFault", false);
    }
    return batch.toString();
  }

  private static void answer(HttpExchange exchange, int status, String text) throws IOException {
    byte[] body = text.getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/x-amz-json-1.0");
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }

  @Override
  public void close() {
    listener.stop(0);
    threads.shutdownNow();
  }
}
