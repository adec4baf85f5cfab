package dev.mailroom.config.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.config.ConfigException;
import dev.mailroom.memory.MemoryStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopologyConfigTest {
  private static final String ARN = "arn:aws:sns:eu-west-1:123456789012:news";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          sqs: q                                  | from: t, ROUTE               | 6: the channels "a" of "t" and "b" of "t" read one queue
          mongoQueue: q                           | from: t, ROUTE               | 6: the channels "a" of "t" and "b" of "t" read one queue
          sqs: {a: q, b: q}                       | from: t, ROUTE               | 3: the channels "a" and "b" read one queue
          sqs: {a: q, c: r}                       | from: t, ROUTE               | 6: the topic has no queue for the channel "b"
          sns: ARN                                | from: t, ROUTE               | 5: an sns topic is read through its queues
          collection: c, remove: all              | from: t, ROUTE               | 6: with remove, the workers "a" and "b" could take
          collection: c, remove: some             | from: t, ROUTE               | 3: remove must be none or failed or all
          collection: c, startFrom: 2026-01-01    | from: t, ROUTE               | 3: startFrom must be now, or a time with its zone
          collection: c, startFrom: now, newChannels: {b: beginning} | from: t, ROUTE | 3: newChannels starts "b" at the beginning, and startFrom skips
          collection: c, sqs: q                   | from: t, ROUTE               | 3: the topic "t" needs exactly one of
          mongoQueue: q, waitTime: 1s             | from: t, ROUTE               | 3: waitTime does not go with mongoQueue
          mongoQueue: q, maxRetries: 1            | from: t, ROUTE               | 3: maxRetries needs a deadQueue
          redisStream: {url: 'u:secret@h', stream: s} | from: t, ROUTE           | 3: the Redis URL is not valid
          collection: c, schema: none.json        | from: t, ROUTE               | 3: there is no file
          sqs: {a: q, b: r}                       | from: t, routes: [{publish: t}] | 6: the route publishes each message of "t" to that topic again
          collection: c                           | from: [], ROUTE              | 6: from must not be empty
          collection: c                           | from: t                      | 6: the worker "b" needs either routes or class
          collection: c                           | from: t, class: no.Such      | 6: cannot load the class no.Such; check its name, and start with java -cp
          collection: c                           | from: t, class: java.lang.String | 6: java.lang.String must implement InboxIterator
          collection: c                           | from: t, class: dev.mailroom.MessageIterator | 6: dev.mailroom.MessageIterator must be public, and not abstract
          collection: c                           | from: t, COUNTING            | 6: dev.mailroom.testing.Counting needs one public constructor without
          collection: c                           | from: t, COUNTING, config: {targt: secret} | 6: config does not fit Settings at targt; did you mean "target"?
          """)
  void namesWhatCannotWork(String topic, String worker, String error) {
    assertThatThrownBy(() -> read(topic, worker).check())
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("mailroom.yaml:" + error)
        .hasMessageNotContaining("secret");
  }

  public record Holding(Map<String, Duration> times) implements MessageIterator {
    public Holding {
      assertThat(times)
          .isEqualTo(Map.of("short", Duration.ofSeconds(30), "iso", Duration.ofMinutes(1)));
    }

    @Override
    public void handle(Message message) {}
  }

  @Test
  void givesAClassDurationsInTheFilesOwnForm() throws IOException {
    Config config =
        read(
            "sqs: {a: q, b: r}",
            "from: t, class: '" + Holding.class.getName() + "', config: {short: 30s, iso: PT1M}");

    try (Wiring mailroom = Wiring.of(config).useStore(new MemoryStore()).offline()) {
      assertThat(mailroom.iterator("b")).isNotNull();
    }
  }

  @Test
  void letsWorkersShareAChannelOrEachHaveAQueue() throws IOException {
    assertThat(read("sqs: q", "from: {topic: t, channel: a}, ROUTE").describe())
        .contains("worker b: from t (channel a)");
    assertThat(read("sns: ARN, sqs: {a: q, b: r}", "from: t, ROUTE").queueNames())
        .containsExactly("q", "r");
  }

  @Test
  void letsANewChannelStartNowOnATopicThatHasStartFrom() throws IOException {
    Config config =
        read(
            "collection: c, startFrom: 2026-01-01T00:00:00Z, newChannels: {b: now}",
            "from: t, ROUTE");

    assertThat(config.topic("t").startsNow("b")).isTrue();
  }

  @Test
  void refusesASharedChannelWhoseWorkersTakeDifferentTypes() {
    assertThatThrownBy(
            () ->
                read(
                    "collection: c",
                    "from: t, channel: a, routes: [{eventType: other, target: x}]"))
        .hasMessageContaining("share a channel");
  }

  @Test
  void refusesASharedChannelWhoseWorkersReadTheTypeFromDifferentFields() {
    assertThatThrownBy(() -> read("sqs: q", "from: t, channel: a, eventTypeField: kind, ROUTE"))
        .hasMessageContaining("share a channel");
  }

  @Test
  void letsWorkersWithDistinctTypesRemoveFromOneCollection() throws IOException {
    assertThat(
            read("collection: c, remove: all", "from: t, routes: [{eventType: other, target: x}]")
                .workerNames())
        .hasSize(2);
  }

  @Test
  void runsAClassWithItsConfig() throws Exception {
    MemoryStore store = new MemoryStore();
    try (Wiring mailroom =
        Wiring.of(read("collection: c", "from: t, COUNTING, config: {target: sums}"))
            .useStore(store)
            .offline()) {
      mailroom.iterator("b").handle(Message.builder("t", "1", "{\"n\": 7}").build());
    }

    assertThat(store.documents("sums")).containsExactly(BsonDocument.parse("{_id: 7, count: 1}"));
  }

  @Test
  void drawsTheExampleAsTheDocsShowIt() throws IOException {
    String graph = Config.read(Path.of("examples", "orders", "mailroom.yaml"), Map.of()).graph();

    assertThat(Files.readString(Path.of("docs", "topologies.md")))
        .contains("```mermaid\n" + graph + "\n```");
  }

  @Test
  void drawsNamesAsText() throws IOException {
    assertThat(read("collection: '100% \"c\"'", "from: t, channel: '<b>|', ROUTE").graph())
        .contains("([\"t<br>collection 100#37; #34;c#34;\"])", "-->|\"#60;b#62;#124;\"|");
  }

  private Config read(String topic, String worker) throws IOException {
    String yaml =
        """
        store: {mongodb: "mongodb://127.0.0.1/db"}
        topics:
          t: {%s}
        workers:
          a: {from: t, ROUTE}
          b: {%s}
        """
            .formatted(topic, worker)
            .replace("ROUTE", "routes: [{eventType: e, target: x}]")
            .replace("COUNTING", "class: dev.mailroom.testing.Counting")
            .replace("ARN", ARN);
    return Config.read(Files.writeString(folder.resolve("mailroom.yaml"), yaml), Map.of());
  }
}
