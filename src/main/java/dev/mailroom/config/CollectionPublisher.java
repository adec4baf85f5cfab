package dev.mailroom.config;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.Text;
import dev.mailroom.bson.JsonToBson;
import dev.mailroom.bson.Storable;
import dev.mailroom.store.Store;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.bson.BsonDocument;

/** Sends to a {@code collection} topic, by inserting each body as a document. */
record CollectionPublisher(Supplier<Store> store, String topic) implements Publisher {
  /** Few enough for one transaction of any store. */
  private static final int IN_ONE_COMMIT = 50;

  @Override
  public Optional<String> objection(Outgoing message) {
    try {
      BsonDocument document = JsonToBson.document(message.body());
      Storable.check(document);
      Storable.encode(document);
      return Optional.empty();
    } catch (Reject e) {
      return Optional.of(Text.firstLine(e));
    }
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    for (int sent = 0; sent < messages.size(); sent += IN_ONE_COMMIT) {
      List<Outgoing> batch =
          messages.subList(sent, Math.min(messages.size(), sent + IN_ONE_COMMIT));
      try {
        store
            .get()
            .addToOutbox(
                topic, null, batch.stream().map(one -> JsonToBson.document(one.body())).toList());
      } catch (Outage | Reject e) {
        return new Receipt(messages.subList(0, sent), Text.firstLine(e));
      }
    }
    return new Receipt(messages, null);
  }
}
