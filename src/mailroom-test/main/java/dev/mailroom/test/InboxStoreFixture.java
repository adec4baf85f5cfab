package dev.mailroom.test;

import static dev.mailroom.test.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.outbox.Relay;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.spi.InboxStore;
import java.time.Instant;
import java.util.function.Consumer;

/**
 * What a test class gives the suites that every store passes. It has to implement only {@link
 * #store}. The other methods are shorthand for the suites and for your own tests.
 *
 * <pre>{@code
 * class MyStoreTest implements InboxConformance, OutboxConformance {
 *   private final MyStore store = MyStore.inNewDatabase();
 *
 *   public InboxStore store() {
 *     return store;
 *   }
 * }
 * }</pre>
 */
public interface InboxStoreFixture {
  /**
   * The store under test. It must be empty when a test starts, and be the same object throughout
   * that test. JUnit makes a new instance of the test class for each test, so a field will do. The
   * suites never close the store, so clean up in an {@code @AfterEach} method.
   */
  InboxStore store();

  /** An inbox on the store, for a worker named {@code w}. */
  default Inbox inbox(InboxIterator iterator) {
    return Inbox.of(store(), "w", iterator);
  }

  /**
   * A message from the topic {@code t}, with the body <code>{}</code>.
   *
   * @param sentAt milliseconds since the epoch; a message that was sent later has a newer version
   */
  default Message message(String id, long sentAt) {
    return Message.builder("t", id, "{}").sentAt(Instant.ofEpochMilli(sentAt)).build();
  }

  /** Passes a {@link #message} through an {@link #inbox} whose iterator has these effects. */
  default void apply(String id, long sentAt, Consumer<Changes> effects) throws Exception {
    inbox((message, changes) -> effects.accept(changes)).handle(message(id, sentAt));
  }

  /** Runs a relay until the outbox is empty, and fails if that takes over four minutes. */
  default void relayAll() {
    try (Relay relay = store().outbox().startRelay()) {
      inTheEnd(() -> assertThat(store().outbox().isEmpty()).isTrue());
    }
  }
}
