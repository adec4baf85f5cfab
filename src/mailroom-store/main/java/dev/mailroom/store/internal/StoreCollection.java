package dev.mailroom.store.internal;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Source;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.spi.DocumentTransport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Publication;
import java.util.List;
import java.util.Optional;

/** A publish-only topic that inserts into a collection of any store. */
public record StoreCollection(InboxStore store, String collection)
    implements DocumentTransport, Publisher {
  /** A batch of this size fits in one transaction of any store. */
  private static final int BATCH_SIZE = 50;

  @Override
  public Publisher publisher() {
    return this;
  }

  @Override
  public Source source(String topic, String channel) {
    throw new IllegalArgumentException("only a collection in MongoDB can be read");
  }

  @Override
  public Remove remove() {
    return Remove.NONE;
  }

  @Override
  public boolean isIn(InboxStore other) {
    return store.equals(other);
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    return Storable.objection(message.body());
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    for (int sent = 0; sent < messages.size(); sent += BATCH_SIZE) {
      List<Outgoing> batch = messages.subList(sent, Math.min(messages.size(), sent + BATCH_SIZE));
      try {
        Publications.commit(store, batch.stream().map(this::toInsert).toList());
      } catch (Outage | Reject e) {
        return new Receipt(messages.subList(0, sent), Text.firstLine(e));
      }
    }
    return new Receipt(messages, null);
  }

  private Publication toInsert(Outgoing message) {
    return Publication.Insert.of(collection, JsonToBson.document(message.body()));
  }
}
