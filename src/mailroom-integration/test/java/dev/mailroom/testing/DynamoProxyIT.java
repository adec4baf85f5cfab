package dev.mailroom.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.CancellationReason;
import software.amazon.awssdk.services.dynamodb.model.TransactGetItem;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;
import software.amazon.awssdk.services.dynamodb.model.TransactionConflictException;

class DynamoProxyIT {
  private final String table = TestAws.newTable();
  private final DynamoProxy proxy = new DynamoProxy(TestAws.ENDPOINT);
  private final DynamoDbClient client =
      DynamoDbClient.builder()
          .endpointOverride(proxy.endpoint())
          .region(Region.EU_WEST_1)
          .credentialsProvider(TestSqs.CREDENTIALS)
          .overrideConfiguration(settings -> settings.retryStrategy(AwsRetryStrategy.doNotRetry()))
          .build();

  @AfterEach
  void close() {
    client.close();
    proxy.close();
  }

  @Test
  void anItemThatATransactionOnlyChecksConflictsWithOtherRequests() {
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> checks =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                var unused = catchThrowable(() -> write(absent("hot")));
              }
            });
    TransactGetItem get =
        TransactGetItem.builder().get(one -> one.tableName(table).key(key("hot"))).build();
    try {
      assertReasons(
          firstFailure(() -> write(put("a"), absent("hot"))), "None", "TransactionConflict");
      assertReasons(
          firstFailure(() -> client.transactGetItems(read -> read.transactItems(get))),
          "TransactionConflict");
      assertThat(firstFailure(() -> client.deleteItem(one -> one.tableName(table).key(key("hot")))))
          .isInstanceOf(TransactionConflictException.class);
    } finally {
      done.set(true);
      checks.join();
    }
    assertThat(proxy.conflicts()).isGreaterThanOrEqualTo(3);
  }

  @Test
  void aCancelledTransactionLeavesEveryItemAsItWas() {
    write(put("changed"), put("there"));
    TransactWriteItem change =
        TransactWriteItem.builder()
            .update(
                one ->
                    one.tableName(table)
                        .key(key("changed"))
                        .updateExpression("SET x = :x")
                        .expressionAttributeValues(Map.of(":x", fromS("x"))))
            .build();

    assertReasons(
        catchThrowable(() -> write(change, put("new"), absent("there"))),
        "None",
        "None",
        "ConditionalCheckFailed");
    assertThatThrownBy(() -> write(put("new"), absent("new"))).hasMessageContaining("one item");
    assertThat(TestAws.items(table, "")).containsExactlyInAnyOrder(key("changed"), key("there"));
    assertThat(proxy.transactions()).isEqualTo(3);
  }

  @Test
  void aRepeatedTokenSucceedsAndWritesNothing() {
    String token = UUID.randomUUID().toString();
    client.transactWriteItems(one -> one.clientRequestToken(token).transactItems(put("a")));
    client.deleteItem(one -> one.tableName(table).key(key("a")));
    client.transactWriteItems(one -> one.clientRequestToken(token).transactItems(put("a")));

    assertThat(TestAws.items(table, "")).isEmpty();
  }

  @Test
  void throttlingCancelsTransactionsAndRefusesSingleRequests() {
    proxy.throttle(1);

    assertReasons(catchThrowable(() -> write(put("a"))), "ThrottlingError");
    assertThatThrownBy(() -> client.getItem(one -> one.tableName(table).key(key("a"))))
        .hasMessageContaining("Throughput exceeds");
  }

  private static Throwable firstFailure(Runnable request) {
    return catchThrowable(
        () -> {
          for (int i = 0; i < 1000; i++) {
            request.run();
          }
        });
  }

  private static void assertReasons(Throwable failure, String... codes) {
    assertThat(failure).isInstanceOf(TransactionCanceledException.class);
    assertThat(((TransactionCanceledException) failure).cancellationReasons())
        .map(CancellationReason::code)
        .containsExactly(codes);
  }

  private void write(TransactWriteItem... actions) {
    client.transactWriteItems(request -> request.transactItems(actions));
  }

  private TransactWriteItem put(String id) {
    return TransactWriteItem.builder().put(one -> one.tableName(table).item(key(id))).build();
  }

  private TransactWriteItem absent(String id) {
    return TransactWriteItem.builder()
        .conditionCheck(
            one ->
                one.tableName(table)
                    .key(key(id))
                    .conditionExpression("attribute_not_exists(#k)")
                    .expressionAttributeNames(Map.of("#k", "_pk")))
        .build();
  }

  private static Map<String, AttributeValue> key(String id) {
    return Map.of("_pk", fromS(id), "_sk", fromS("-"));
  }
}
