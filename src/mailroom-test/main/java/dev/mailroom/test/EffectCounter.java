package dev.mailroom.test;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.store.Changes;
import dev.mailroom.store.InboxIterator;

/**
 * Counts committed runs, with an effect that the store under test can hold. As an iterator, it adds
 * one for each message.
 */
interface EffectCounter extends InboxIterator {
  static EffectCounter in(InboxStoreFixture fixture) {
    return fixture instanceof DocumentStoreFixture documents
        ? new InDocument(documents)
        : new InOutbox(fixture, Destination.addTo(fixture.store(), "counts"));
  }

  void add(Changes changes);

  void assertIs(int expected);

  @Override
  default void handle(Message message, Changes changes) {
    add(changes);
  }

  /** Increments a field. */
  record InDocument(DocumentStoreFixture fixture) implements EffectCounter {
    @Override
    public void add(Changes changes) {
      changes.increment("counts", "all", "n", 1);
    }

    @Override
    public void assertIs(int expected) {
      if (expected == 0) {
        fixture.assertHolds("counts");
      } else {
        fixture.assertHolds("counts", "{_id: 'all', n: " + expected + "}");
      }
    }
  }

  /** Publishes a record. To count the records, it relays the whole outbox. */
  record InOutbox(InboxStoreFixture fixture, Destination destination) implements EffectCounter {
    @Override
    public void add(Changes changes) {
      changes.publish("counts", 1);
    }

    @Override
    public void assertIs(int expected) {
      fixture.relayAll();
      // The relay may send a record twice, but then under the same id.
      assertThat(destination.messages().stream().map(Outgoing::id).distinct()).hasSize(expected);
    }
  }
}
