package dev.mailroom.test;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.outbox.Relay;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.testing.Destination;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** What a store gives the conformance suite, and the suite's shorthand. */
public abstract class StoreFixture {
  protected record Stock(String sku, int count) {}

  protected abstract DocumentStore store();

  /** Makes or replaces a document by its {@code _id}, as another program would. */
  protected abstract void put(String target, BsonDocument document);

  /** A target's documents without bookkeeping. */
  protected abstract List<BsonDocument> documents(String target);

  /** A document in the types that this store has. */
  protected BsonDocument asStored(BsonDocument document) {
    return document;
  }

  protected Destination topic(String name) {
    Destination destination = new Destination();
    store().outbox().addTopic(name, destination);
    return destination;
  }

  protected void relayAll() {
    try (Relay relay = store().outbox().startRelay()) {
      inTheEnd(() -> assertThat(store().outbox().isEmpty()).isTrue());
    }
  }

  protected void assertHolds(String target, String... expected) {
    assertThat(documents(target))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(expected).map(StoreFixture::json).map(this::asStored).toList());
  }

  protected void apply(String id, long sentAt, Consumer<Changes> effects) throws Exception {
    inbox((message, changes) -> effects.accept(changes)).handle(message(id, sentAt));
  }

  protected Inbox inbox(InboxIterator iterator) {
    return Inbox.of(store(), "w", iterator);
  }

  protected static InboxIterator pure(InboxIterator iterator) {
    return new InboxIterator() {
      @Override
      public void handle(Message message, Changes changes) throws Exception {
        iterator.handle(message, changes);
      }

      @Override
      public boolean isPure() {
        return true;
      }
    };
  }

  protected static Message message(String id, long sentAt) {
    return Message.builder("t", id, "{}").sentAt(Instant.ofEpochMilli(sentAt)).build();
  }

  protected static BsonDocument json(String extendedJson) {
    return BsonDocument.parse(extendedJson);
  }
}
