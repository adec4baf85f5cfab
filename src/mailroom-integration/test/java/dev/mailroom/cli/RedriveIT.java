package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.RedriveOptions;
import dev.mailroom.operations.internal.Selection;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedriveIT {
  @TempDir Path folder;

  /**
   * The workers are built in Java, as by someone whose config names only the store and the topic.
   */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "collection: c",
        "mongoQueue: {a: qa, b: qb}",
        "redisStream: {url: '${REDIS}', stream: redrive}"
      })
  void reachesOnlyTheChannelThatFailed(String topic) throws IOException {
    TestMongo mongo = TestMongo.shared();
    Path file =
        Files.writeString(
            folder.resolve("mailroom.yaml"),
            "store: {mongodb: '${URI}'}\ntopics: {t: {" + topic + "}}");
    List<Message> seenByA = new CopyOnWriteArrayList<>();
    List<Message> seenByB = new CopyOnWriteArrayList<>();
    MessageIterator failingOnce =
        message -> {
          seenByA.add(message);
          if (seenByA.size() == 1) {
            throw new Reject("not yet");
          }
        };
    try (Wiring mailroom =
            Wiring.of(
                Config.read(
                    file,
                    Map.of(
                        "URI",
                        mongo.uri(mongo.newDatabase().getName()),
                        "REDIS",
                        TestRedis.shared().url())));
        ConsumerLoop a =
            loop(
                mailroom,
                "a",
                Inbox.of(
                    mailroom.store(), "a", (message, changes) -> failingOnce.handle(message)));
        ConsumerLoop b = loop(mailroom, "b", seenByB::add)) {
      mailroom
          .publisher("t")
          .publish(List.of(new Publisher.Outgoing("1", null, "{\"n\":1}")))
          .orThrow();
      eventually(() -> assertThat(mailroom.store().failed(5)).hasSize(1));
      FailedMessages.inStore(new ConfigDeployment(mailroom))
          .redrive(Selection.all(), RedriveOptions.DEFAULT, new Progress());
      eventually(() -> assertThat(a.isDrained() && b.isDrained()).isTrue());
      assertThat(mailroom.store().failed(5)).isEmpty();
    }

    assertThat(seenByA)
        .hasSize(2)
        .extracting(message -> List.of(message.id(), message.body(), Version.of(message)))
        .containsOnly(
            List.of(seenByA.get(0).id(), seenByA.get(0).body(), Version.of(seenByA.get(0))));
    assertThat(seenByB).hasSize(1);
  }

  private static ConsumerLoop loop(Wiring mailroom, String channel, MessageIterator iterator) {
    ConsumerLoop loop =
        new ConsumerLoop(
            mailroom.transport("t").source("t", channel), iterator, LoopOptions.builder().build());
    loop.start();
    return loop;
  }
}
