package dev.mailroom.outbox;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.time.Duration.ofMillis;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.Size;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import dev.mailroom.testing.Threads;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RelayKillIT {
  private static final int KEYS = 4;

  @TempDir Path folder;

  /**
   * The destination is a FIFO queue, which keeps the first arrival of each record, in its order.
   */
  @ParameterizedTest
  @CsvSource({"mongodb, 15", "dynamodb, 3"})
  void deliversEveryRecordInOrderThoughTheRelaysAreKilled(String kind, int commitsInARound)
      throws Exception {
    TestQueue out = TestQueue.fifo();
    String address =
        kind.equals("mongodb")
            ? TestMongo.shared().uri(TestMongo.shared().newDatabase().getName())
            : TestAws.newTable();
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        """
        store: {%s: "%s"}
        topics: {out: {sqs: %s}}
        """
            .formatted(kind, address, out.name()));
    List<InboxStore> writers =
        Stream.<InboxStore>generate(
                () ->
                    kind.equals("mongodb")
                        ? MongoStore.connect(address)
                        : DynamoStore.of(TestAws.DYNAMODB, address, Map.of()))
            .limit(3)
            .toList();
    writers.forEach(store -> store.outbox().addTopic("out", new Destination()));
    Random random = new Random(2);
    int rounds = Size.of(1, 3);

    try (HttpProxy slowSqs = new HttpProxy(TestSqs.ENDPOINT, ofMillis(100))) {
      Supplier<Program> run =
          () ->
              Program.mailroom(
                  folder,
                  Map.of(
                      "AWS_ENDPOINT_URL",
                      TestAws.ENDPOINT.toString(),
                      "AWS_ENDPOINT_URL_SQS",
                      slowSqs.endpoint().toString()),
                  "run");
      List<Program> relays = new ArrayList<>(List.of(run.get(), run.get()));
      try {
        for (int round = 0; round < rounds; round++) {
          CompletableFuture<Void> writing =
              CompletableFuture.runAsync(
                  () -> Threads.run(writers.size(), i -> write(writers.get(i), commitsInARound)));
          int killAt = slowSqs.requests("SendMessageBatch") + 1 + random.nextInt(2);
          eventually(
              () ->
                  assertThat(slowSqs.requests("SendMessageBatch")).isGreaterThanOrEqualTo(killAt));
          // Both, so that the one that is sending is among them.
          relays.forEach(Program::close);
          relays.replaceAll(dead -> run.get());
          writing.join();
        }
        inTheEnd(() -> assertThat(writers.get(0).outbox().isEmpty()).isTrue());
      } finally {
        relays.forEach(Program::close);
        writers.forEach(InboxStore::close);
      }
    }

    Map<String, List<String>> arrived =
        out.takeAll().stream()
            .collect(
                groupingBy(
                    message -> message.attributesAsStrings().get("MessageGroupId"),
                    Collectors.mapping(message -> message.body(), toList())));
    assertThat(arrived.values().stream().mapToInt(List::size).sum())
        .isEqualTo(rounds * writers.size() * commitsInARound * 2);
    assertThat(arrived.values())
        .allSatisfy(
            bodies ->
                assertThat(bodies)
                    .isEqualTo(
                        IntStream.rangeClosed(1, bodies.size())
                            .mapToObj(String::valueOf)
                            .toList()));
  }

  record Count(int n) {}

  /** Each record holds its key's count of records so far, which shows the order of the commits. */
  private static void write(InboxStore store, int commits) throws Exception {
    for (int i = 0; i < commits; i++) {
      String key = "key " + i % KEYS;
      Inbox.of(
              store,
              "writer",
              (message, changes) -> {
                int n = changes.get("counts", key, Count.class).map(Count::n).orElse(0);
                changes.upsert("counts", key, new Count(n + 2));
                changes.publish("out", key, n + 1);
                changes.publish("out", key, n + 2);
              })
          .handle(Message.builder("t", UUID.randomUUID().toString(), "{}").build());
    }
  }
}
