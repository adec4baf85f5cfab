package dev.mailroom.store;

import static dev.mailroom.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.spi.Source;
import dev.mailroom.store.spi.FailedHead;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A decoder in front of an inbox, however it is put there. */
class WrappedInboxTest {
  private enum Way {
    WRAPPER,
    INTERCEPTOR,
    NAMED,
    HIDDEN
  }

  private final MemoryTopic topic = new MemoryTopic();
  private final Source source = topic.source("t", "c");
  private final MemoryStore store = new MemoryStore();
  private volatile boolean decoderWorks = true;
  private volatile boolean inboxWorks = true;

  private final Inbox inbox =
      Inbox.of(
          store,
          "w",
          (message, changes) -> {
            if (!inboxWorks) {
              throw new Reject("not yet");
            }
            changes.increment("t", message.body(), "n", 1);
          });

  @ParameterizedTest
  @EnumSource(names = {"WRAPPER", "INTERCEPTOR", "NAMED"})
  void movesAMessageThatItsDecoderFailsToFailed(Way way) {
    decoderWorks = false;
    topic.send(encode("a"));

    drain(way);

    assertThat(store.failed(5))
        .extracting(failed -> failed.attempts() + " " + failed.message().body())
        .containsExactly("2 " + encode("a"));
  }

  @ParameterizedTest
  @EnumSource
  void redrivesThroughTheDecoder(Way way) {
    inboxWorks = false;
    topic.send(encode("a"));
    drain(way);
    inboxWorks = true;

    FailedHead head = store.failedLog().page("", 1).get(0);
    source.redrive(
        List.of(
            new Publisher.Outgoing("ticket", null, "{}", Map.of("mailroom.redrive", head.key()))));
    drain(way);

    assertThat(store.documents("t")).containsExactly(BsonDocument.parse("{_id: 'a', n: 1}"));
    assertThat(store.failed(5)).isEmpty();
  }

  private void drain(Way way) {
    LoopOptions.Standalone options = LoopOptions.builder().retryDelays(Duration.ZERO);
    Inbox held = inbox;
    // This one reaches the inbox through the test, where the loop does not look.
    MessageIterator hiding = message -> inbox.handle(decode(message));
    try (ConsumerLoop loop =
        switch (way) {
          case WRAPPER ->
              new ConsumerLoop(source, message -> held.handle(decode(message)), options.build());
          case INTERCEPTOR ->
              new ConsumerLoop(
                  source,
                  inbox,
                  options.intercept((message, next) -> next.handle(decode(message))).build());
          case NAMED -> new ConsumerLoop(source, hiding, options.inbox(inbox).build());
          case HIDDEN -> new ConsumerLoop(source, hiding, options.build());
        }) {
      loop.start();
      eventually(() -> assertThat(source.isEmpty()).isTrue());
    }
  }

  private Message decode(Message message) {
    if (!decoderWorks) {
      throw new IllegalStateException("the key is missing");
    }
    return message.toBuilder()
        .body(new String(Base64.getMimeDecoder().decode(message.body()), UTF_8))
        .build();
  }

  private static String encode(String body) {
    return Base64.getEncoder().encodeToString(body.getBytes(UTF_8));
  }
}
