package dev.mailroom.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/**
 * Stands before moto, and adds what DynamoDB documents and moto lacks: conflicts with an open
 * transaction, idempotent client tokens, and throttling.
 */
public final class DynamoProxy implements AutoCloseable {
  private static final Duration OPEN_FOR = Duration.ofMillis(20);
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String TARGET = "X-Amz-Target";

  static {
    // Without this, the JDK's server delays each reply by about 40 ms.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private record Item(String table, List<JsonNode> key) {}

  private record Reply(int status, String body) {}

  private final URI moto;
  private final HttpServer listener;
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Map<String, List<String>> keyNames = new ConcurrentHashMap<>();
  private final AtomicInteger transactions = new AtomicInteger();
  private final AtomicInteger conflicts = new AtomicInteger();
  private volatile double throttledShare;

  // This object's lock guards these three.
  private final Set<Item> openItems = new HashSet<>();
  private final Set<String> openTokens = new HashSet<>();
  private final Set<String> committedTokens = new HashSet<>();

  public DynamoProxy(URI moto) {
    this.moto = moto;
    try {
      listener = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 500);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    listener.createContext("/", this::serve);
    listener.setExecutor(threads);
    listener.start();
  }

  public URI endpoint() {
    return URI.create("http://127.0.0.1:" + listener.getAddress().getPort());
  }

  /** How many TransactWriteItems requests have arrived, refused ones included. */
  public int transactions() {
    return transactions.get();
  }

  /** How many requests were refused because an item was in an open transaction. */
  public int conflicts() {
    return conflicts.get();
  }

  /** Throttles this share of the reads and writes from now on: 0 for none, 1 for all. */
  public void throttle(double share) {
    throttledShare = share;
  }

  @Override
  public void close() {
    listener.stop(0);
    threads.shutdownNow();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String request = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      Reply reply = answer(exchange.getRequestHeaders(), request);
      byte[] body = reply.body.getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/x-amz-json-1.0");
      exchange.sendResponseHeaders(reply.status, body.length);
      exchange.getResponseBody().write(body);
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  private Reply answer(Headers headers, String request) throws IOException, InterruptedException {
    String target = headers.getFirst(TARGET);
    String action = target.substring(target.indexOf('.') + 1);
    boolean isThrottled = ThreadLocalRandom.current().nextDouble() < throttledShare;
    if (action.startsWith("Transact")) {
      return transact(headers, request, action.equals("TransactWriteItems"), isThrottled);
    }
    if (isThrottled && action.matches(".*Item|Query|Scan")) {
      return error("ThrottlingException", "Throughput exceeds the current capacity of your table");
    }
    if (action.matches("(Put|Update|Delete)Item")
        && meetsOpenItem(List.of(item(headers, JSON.readTree(request))))) {
      return error("TransactionConflictException", "Transaction is ongoing for the item");
    }
    return forward(headers, target, request);
  }

  private Reply transact(Headers headers, String request, boolean writes, boolean isThrottled)
      throws IOException, InterruptedException {
    transactions.addAndGet(writes ? 1 : 0);
    JsonNode transaction = JSON.readTree(request);
    String token = transaction.path("ClientRequestToken").asText();
    List<Item> items = new ArrayList<>();
    for (JsonNode entry : transaction.path("TransactItems")) {
      items.add(item(headers, entry.elements().next()));
    }
    if (Set.copyOf(items).size() < items.size()) {
      return error(
          "ValidationException",
          "Transaction request cannot include multiple operations on one item");
    }
    synchronized (this) {
      if (committedTokens.contains(token)) {
        return new Reply(200, "{}");
      } else if (openTokens.contains(token)) {
        return error("TransactionInProgressException", "The transaction is still in progress");
      } else if (isThrottled) {
        Item throttled = items.get(ThreadLocalRandom.current().nextInt(items.size()));
        return cancellation(items, throttled::equals, "ThrottlingError");
      } else if (meetsOpenItem(items)) {
        return cancellation(items, openItems::contains, "TransactionConflict");
      } else if (writes) {
        openItems.addAll(items);
        remember(openTokens, token);
      }
    }
    return writes
        ? commit(headers, request, items, token)
        : forward(headers, headers.getFirst(TARGET), request);
  }

  /** The wait comes first, so that plain reads see the old items while the transaction is open. */
  private Reply commit(Headers headers, String request, List<Item> items, String token)
      throws IOException, InterruptedException {
    boolean committed = false;
    try {
      Thread.sleep(OPEN_FOR.toMillis());
      Reply reply = forward(headers, headers.getFirst(TARGET), request);
      committed = reply.status == 200;
      return reply;
    } finally {
      synchronized (this) {
        items.forEach(openItems::remove);
        openTokens.remove(token);
        if (committed) {
          remember(committedTokens, token);
        }
      }
    }
  }

  private static void remember(Set<String> tokens, String token) {
    if (!token.isEmpty()) {
      tokens.add(token);
    }
  }

  private synchronized boolean meetsOpenItem(List<Item> items) {
    boolean found = items.stream().anyMatch(openItems::contains);
    conflicts.addAndGet(found ? 1 : 0);
    return found;
  }

  /** A put has no separate key, so the table's description says which attributes form it. */
  private Item item(Headers headers, JsonNode action) throws IOException, InterruptedException {
    String table = action.path("TableName").asText();
    JsonNode attributes = action.has("Key") ? action.get("Key") : action.path("Item");
    if (!keyNames.containsKey(table)) {
      String request = JSON.createObjectNode().put("TableName", table).toString();
      Reply reply = forward(headers, "DynamoDB_20120810.DescribeTable", request);
      if (reply.status != 200) {
        return new Item(table, List.of(attributes));
      }
      keyNames.put(
          table,
          JSON.readTree(reply.body).at("/Table/KeySchema").findValuesAsText("AttributeName"));
    }
    return new Item(table, keyNames.get(table).stream().map(attributes::path).toList());
  }

  private Reply forward(Headers headers, String target, String body)
      throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(moto)
            .header(TARGET, target)
            .header("Content-Type", headers.getFirst("Content-Type"))
            .header("Authorization", headers.getFirst("Authorization"))
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    HttpResponse<String> reply = client.send(request, HttpResponse.BodyHandlers.ofString());
    return new Reply(reply.statusCode(), reply.body());
  }

  private static Reply cancellation(List<Item> items, Predicate<Item> isCause, String code) {
    List<String> codes = items.stream().map(item -> isCause.test(item) ? code : "None").toList();
    ObjectNode body =
        errorBody(
            "TransactionCanceledException",
            "Transaction cancelled, please refer cancellation reasons for specific reasons "
                + codes);
    ArrayNode reasons = body.putArray("CancellationReasons");
    codes.forEach(one -> reasons.addObject().put("Code", one));
    return new Reply(400, body.toString());
  }

  private static Reply error(String type, String message) {
    return new Reply(400, errorBody(type, message).toString());
  }

  private static ObjectNode errorBody(String type, String message) {
    return JSON.createObjectNode()
        .put("__type", "com.amazonaws.dynamodb.v20120810#" + type)
        .put("Message", message);
  }
}
