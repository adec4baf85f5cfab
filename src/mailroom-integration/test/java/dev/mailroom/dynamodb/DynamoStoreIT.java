package dev.mailroom.dynamodb;

import static dev.mailroom.testing.TestAws.DYNAMODB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromN;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.dynamodb.internal.Attributes;
import dev.mailroom.dynamodb.internal.DynamoOutbox;
import dev.mailroom.dynamodb.internal.ItemAddress;
import dev.mailroom.dynamodb.internal.Table;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.Changes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import dev.mailroom.test.DocumentReadConformance;
import dev.mailroom.test.DocumentWriteConformance;
import dev.mailroom.test.FailedConformance;
import dev.mailroom.test.InboxConformance;
import dev.mailroom.test.OutboxConformance;
import dev.mailroom.test.TimerConformance;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.Threads;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.core.SdkResponse;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeDefinition;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.BillingMode;
import software.amazon.awssdk.services.dynamodb.model.CancellationReason;
import software.amazon.awssdk.services.dynamodb.model.KeySchemaElement;
import software.amazon.awssdk.services.dynamodb.model.KeyType;
import software.amazon.awssdk.services.dynamodb.model.QueryResponse;
import software.amazon.awssdk.services.dynamodb.model.ScalarAttributeType;
import software.amazon.awssdk.services.dynamodb.model.ScanRequest;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItemsRequest;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;

class DynamoStoreIT
    implements InboxConformance,
        FailedConformance,
        OutboxConformance,
        TimerConformance,
        DocumentWriteConformance,
        DocumentReadConformance {
  private final String table = TestAws.newTable();
  private final List<SdkRequest> requests = new CopyOnWriteArrayList<>();
  private volatile Runnable beforeTransaction = () -> {};
  private volatile UnaryOperator<QueryResponse> queryFault = UnaryOperator.identity();
  private final DynamoDbClient client =
      TestAws.client(
          DynamoDbClient.builder()
              .overrideConfiguration(config -> config.addExecutionInterceptor(new Faults())));
  private DynamoStore store = DynamoStore.of(client, table, Map.of());

  private final class Faults implements ExecutionInterceptor {
    @Override
    public void beforeExecution(Context.BeforeExecution context, ExecutionAttributes attributes) {
      requests.add(context.request());
      if (context.request() instanceof TransactWriteItemsRequest) {
        beforeTransaction.run();
      }
    }

    @Override
    public SdkResponse modifyResponse(
        Context.ModifyResponse context, ExecutionAttributes attributes) {
      return context.response() instanceof QueryResponse page
          ? queryFault.apply(page)
          : context.response();
    }
  }

  @Override
  public DocumentStore store() {
    return store;
  }

  @Override
  public void put(String target, BsonDocument document) {
    ItemAddress place =
        ItemAddress.of(DocKey.of(Target.named(target), document.get("_id")), table, null);
    DYNAMODB.putItem(
        request ->
            request.tableName(table).item(Table.join(Attributes.toItem(document), place.key())));
  }

  @Override
  public List<BsonDocument> documents(String target) {
    return TestAws.items(table, target + "#").stream()
        .map(
            item -> {
              BsonDocument document = Bookkeeping.without(Attributes.toDocument(item));
              document.keySet().removeAll(Table.RESERVED);
              return document;
            })
        .toList();
  }

  @Override
  public BsonDocument asStored(BsonDocument document) {
    return Attributes.toDocument(Attributes.toItem(document));
  }

  @AfterEach
  void neverScannedAndCleansUp() {
    client.close();
    DYNAMODB.deleteTable(request -> request.tableName(table));
    assertThat(requests).noneMatch(ScanRequest.class::isInstance);
  }

  /** A replay is the only thing that may scan. */
  @Test
  @Override
  public void listsItsDocumentsAndTombstonesAndTakesWritesBack() throws Exception {
    DocumentWriteConformance.super.listsItsDocumentsAndTombstonesAndTakesWritesBack();
    assertThat(requests.removeIf(ScanRequest.class::isInstance)).isTrue();
  }

  @Test
  void storesPlainAttributesThatOtherCodeCanGetById() throws Exception {
    apply(
        "1",
        0,
        changes ->
            changes.upsert(
                "stock", "A-1", Map.of("count", 3, "expireAt", 1, "tags", List.of("x"))));

    assertThat(
            DYNAMODB
                .getItem(
                    request ->
                        request
                            .tableName(table)
                            .key(Map.of("_pk", fromS("stock#A-1"), "_sk", fromS("_id:string"))))
                .item())
        .containsEntry("count", fromN("3"))
        .containsEntry("tags", AttributeValue.fromL(List.of(fromS("x"))))
        .containsOnlyKeys("_pk", "_sk", "_id", "_mailroom", "count", "expireAt", "tags");
  }

  @Test
  void usesTheActionsThatTheDocsCount() throws Exception {
    topic("out");
    for (String id : List.of("new", "existing")) {
      apply(
          id,
          0,
          changes -> {
            changes.increment("t", 1, "n", 1);
            changes.publish("out", 1, id);
          });
    }

    assertThat(
            requests.stream()
                .filter(TransactWriteItemsRequest.class::isInstance)
                .map(request -> ((TransactWriteItemsRequest) request).transactItems().size()))
        .containsExactly(5, 4);
  }

  @Test
  void updatesAnExistingTableInPlaceAndKeepsItsSetsAndLongNumbers() throws Exception {
    record Item(String sku, int count, List<String> tags, List<byte[]> codes) {}
    String stock = existingTable();
    Map<String, AttributeValue> item =
        Map.of(
            "sku",
            fromS("a"),
            "count",
            fromN("5"),
            "tags",
            AttributeValue.fromSs(List.of("x")),
            "codes",
            AttributeValue.fromBs(List.of(SdkBytes.fromUtf8String("x"))),
            "serial",
            fromN("1".repeat(38)));
    DYNAMODB.putItem(request -> request.tableName(stock).item(item));

    apply(
        "1",
        0,
        changes -> {
          Item old = changes.get("stock", "a", Item.class).orElseThrow();
          changes.upsert(
              "stock",
              "a",
              new Item("a", old.count() - 1, List.of("y"), List.of("y".getBytes(UTF_8))));
          changes.upsert("stock", "b", Map.of("count", 1));
        });

    assertThat(
            DYNAMODB.scan(request -> request.tableName(stock)).items().stream()
                .map(
                    one -> {
                      Map<String, AttributeValue> plain = new HashMap<>(one);
                      plain.remove("_mailroom");
                      return plain;
                    }))
        .containsExactlyInAnyOrder(
            Table.join(
                item,
                Map.of(
                    "count",
                    fromN("4"),
                    "tags",
                    AttributeValue.fromSs(List.of("y")),
                    "codes",
                    AttributeValue.fromBs(List.of(SdkBytes.fromUtf8String("y"))))),
            Map.of("sku", fromS("b"), "count", fromN("1")));
    assertThatThrownBy(
            () -> apply("2", 0, changes -> changes.upsert("stock", "a", Map.of("sku", "b"))))
        .isInstanceOf(Reject.class);
  }

  @Test
  void takesAMissingTableOrAWrongKeyForAnOutage() {
    String stock = existingTable();

    assertThatThrownBy(
            () -> DynamoStore.of(client, "absent", Map.of()).isMarked(new Mark("w", "t", "1")))
        .isInstanceOf(Outage.class)
        .hasMessageContaining("\"absent\" does not exist");
    DynamoStore twice =
        DynamoStore.of(
            client,
            table,
            Map.of("right", new TargetTable(stock, "sku"), "wrong", new TargetTable(stock, "id")));
    twice.prepare(Target.named("right"));
    assertThatThrownBy(() -> twice.prepare(Target.named("wrong")))
        .isInstanceOf(Outage.class)
        .hasMessageContaining("has the key [\"sku\"], and Mailroom expects [\"id\"]");
  }

  @Test
  void removesThePartsThatALongerFailureOfTheSameMessageLeft() {
    Message message = message("1", 5).toBuilder().body("x".repeat(255_000)).build();
    FailedMessage shorter = new FailedMessage("w", "1", message, "why", "", 1, Instant.now());
    store.addFailed(
        new FailedMessage("w", "1", message, "why", "y".repeat(16_000), 1, Instant.now()));
    store.addFailed(shorter);

    store.failedLog().remove(List.of(shorter.key()));

    assertThat(TestAws.items(table, "mailroom_failed#")).isEmpty();
  }

  @Test
  void peeksAtNothingUnderAKeyOfAnotherTypeThanAnExistingTables() {
    existingTable();

    assertThat(store.peek(DocKey.of(Target.named("stock"), new BsonInt32(7)))).isEmpty();
  }

  @Test
  void seesAnotherProgramsWriteBetweenItsReadAndItsTransaction() throws Exception {
    put("t", json("{_id: 1, n: 1}"));
    beforeTransaction =
        () -> {
          beforeTransaction = () -> {};
          put("t", json("{_id: 1, n: 10, theirs: true}"));
        };

    apply("1", 0, changes -> changes.increment("t", 1, "n", 1));

    assertHolds("t", "{_id: 1, n: 11, theirs: true}");
  }

  @Test
  void leavesNoDocumentWhenANewerDeleteOvertakesItsInsert() throws Exception {
    Inbox other =
        Inbox.of(
            DynamoStore.of(DYNAMODB, table, Map.of()),
            "w",
            (message, changes) -> changes.delete("t", 1));
    beforeTransaction = () -> Threads.run(1, i -> other.handle(message("delete", 2)));

    apply("insert", 1, changes -> changes.upsert("t", 1, Map.of()));

    assertHolds("t");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"})
  void retriesACancellationThatTheSdkDoesNot(String reason) throws Exception {
    AtomicInteger left = new AtomicInteger(2);
    beforeTransaction =
        () -> {
          if (left.getAndDecrement() > 0) {
            throw cancelled(reason);
          }
        };

    apply("1", 0, changes -> changes.increment("t", 1, "n", 1));

    assertHolds("t", "{_id: 1, n: 1}");
  }

  @Test
  void takesLastingThrottlingForAnOutageAndAnInvalidItemForTheMessagesFault() {
    beforeTransaction =
        () -> {
          throw cancelled("ThrottlingError");
        };
    assertThatThrownBy(() -> apply("1", 0, changes -> changes.delete("t", 1)))
        .isInstanceOf(Outage.class);

    beforeTransaction =
        () -> {
          throw cancelled("ValidationError");
        };
    assertThatThrownBy(() -> apply("1", 0, changes -> changes.delete("t", 1)))
        .isInstanceOf(Reject.class);
  }

  @Test
  void rejectsWhatPassesDynamoDbsLimitsAndNamesTheLimit() {
    Map<String, Consumer<Changes>> cases =
        Map.of(
            "400 KB", changes -> changes.upsert("t", 1, Map.of("f", "x".repeat(410_000))),
            "32 levels",
                changes -> changes.upsert("t", 1, json("{a:".repeat(33) + "1" + "}".repeat(33))),
            "range", changes -> changes.upsert("t", 1, Map.of("f", 1e200)),
            "key is empty", changes -> changes.upsert("t", 1, Map.of("", 1)),
            "_expires", changes -> changes.upsert("t", 1, Map.of("_expires", 1)),
            "2,048 bytes", changes -> changes.delete("t", "é".repeat(1100)),
            "100 actions", changes -> IntStream.range(0, 101).forEach(i -> changes.delete("t", i)));

    cases.forEach(
        (limit, effects) ->
            assertThatThrownBy(() -> apply("1", 0, effects))
                .isInstanceOf(Reject.class)
                .hasMessageContaining(limit));

    assertThat(requests).noneMatch(TransactWriteItemsRequest.class::isInstance);
  }

  @Test
  void sendsNoRecordBeforeOneThatAQueryDidNotShowYet() {
    Destination out = topic("out");
    store.addToOutbox("out", "k", List.of(1, 2, 3));
    Deque<String> hidden = new ArrayDeque<>(List.of("1", "2"));
    queryFault =
        page -> {
          boolean isLane = page.items().stream().anyMatch(item -> item.containsKey("body"));
          AttributeValue body = fromS((isLane && !hidden.isEmpty()) ? hidden.remove() : "none");
          return page.toBuilder()
              .items(page.items().stream().filter(item -> !body.equals(item.get("body"))).toList())
              .build();
        };

    StoreOutbox.of(store)
        .relays()
        .forward(
            Map.of(OutboxRecord.of("out", "k", "", null).lane(), Long.MAX_VALUE), ofMinutes(1));

    assertThat(hidden).isEmpty();
    assertThat(out.bodies()).containsExactly("1", "2", "3");
  }

  @Test
  void addsToTheOutboxInsideTheCallersTransaction() {
    String stock = existingTable();
    Destination out = topic("out");
    List<TransactWriteItem> once =
        List.of(
            TransactWriteItem.builder()
                .put(
                    put ->
                        put.tableName(stock)
                            .item(Map.of("sku", fromS("a")))
                            .conditionExpression("attribute_not_exists(sku)"))
                .build());

    store.addToOutbox(once, "out", "a", "first");
    assertThatThrownBy(() -> store.addToOutbox(once, "out", "a", "second"))
        .isInstanceOf(TransactionCanceledException.class);
    relayAll();

    assertThat(out.bodies()).containsExactly("\"first\"");
    assertThat(DYNAMODB.scan(request -> request.tableName(stock)).count()).isEqualTo(1);
  }

  @Test
  void removesEveryPartOfALargeRecord() {
    topic("out");
    store.addToOutbox("out", "k", "x".repeat(500_000));
    assertThat(TestAws.items(table, DynamoOutbox.PREFIX)).hasSize(3);

    relayAll();

    assertThat(TestAws.items(table, DynamoOutbox.PREFIX)).isEmpty();
  }

  @Test
  void remembersADeleteInAnExistingTableUnderEveryDocIdField() throws Exception {
    String stock = existingTable();

    apply("delete", 2, changes -> changes.delete("stock", "a"));
    inbox((message, changes) -> changes.upsert("stock", "a", Map.of()))
        .withDocIdField("stock", "sku")
        .handle(message("older", 1));

    assertThat(DYNAMODB.scan(request -> request.tableName(stock)).count()).isZero();
  }

  private String existingTable() {
    String name = "stock-" + UUID.randomUUID();
    DYNAMODB.createTable(
        request ->
            request
                .tableName(name)
                .billingMode(BillingMode.PAY_PER_REQUEST)
                .attributeDefinitions(
                    AttributeDefinition.builder()
                        .attributeName("sku")
                        .attributeType(ScalarAttributeType.S)
                        .build())
                .keySchema(
                    KeySchemaElement.builder().attributeName("sku").keyType(KeyType.HASH).build()));
    store = DynamoStore.of(client, table, Map.of("stock", new TargetTable(name, "sku")));
    return name;
  }

  private static TransactionCanceledException cancelled(String reason) {
    return TransactionCanceledException.builder()
        .message("cancelled")
        .cancellationReasons(
            CancellationReason.builder().code("None").build(),
            CancellationReason.builder().code(reason).build())
        .build();
  }

  private Destination topic(String name) {
    Destination destination = new Destination();
    store.outbox().addTopic(name, destination);
    return destination;
  }
}
