package dev.mailroom.store.internal.failed;

import dev.mailroom.Message;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.Trace;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Publication;
import java.math.BigInteger;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Moves outbox records to {@code failed} and back. Each step is safe to repeat. */
public final class SkippedRecords {
  private SkippedRecords() {}

  /** Moves a record to {@code failed}, which unblocks the records behind it. */
  public static void skip(InboxStore store, OutboxRecord record) {
    OutboxLog log = StoreOutbox.of(store).log();
    addFailed(
        store, record, null, "skipped: " + log.problemOf(record).orElse("no relay had tried it"));
    log.remove(List.of(record));
  }

  /**
   * Stores a record in {@code failed}, from where a redrive puts it back.
   *
   * @param document the body with its types, if it is for a collection
   */
  public static void addFailed(
      InboxStore store, OutboxRecord record, @Nullable BsonDocument document, String reason) {
    Message.Builder message = toMessage(record);
    if (document != null) {
      message.bson(Payloads.bytes(document));
    }
    String line = Text.oneLine(reason);
    store.addFailed(
        new FailedMessage(
            StoreOutbox.WORKER, record.id(), message.build(), line, "", 0, Instant.now()));
  }

  /** Starts a message that has all of a record's content. */
  public static Message.Builder toMessage(OutboxRecord record) {
    Message.Builder message =
        Message.builder(record.topic(), record.id(), record.body())
            .attributes(record.toOutgoing().attributes())
            .attributeTypes(record.attributeTypes())
            .sentAt(record.createdAt());
    return record.key() == null
        ? message
        : message.position(
            new Message.Position(record.key(), BigInteger.valueOf(record.sequence())));
  }

  /** Returns a skipped record to the end of its lane, with its old id and version. */
  public static void putBack(InboxStore store, FailedMessage skipped) {
    Message message = skipped.message();
    String key = message.position().map(Message.Position::group).orElse(null);
    String version = Version.of(message).toText();
    // Only the user's attributes were stored with a type.
    Map<String, String> attributes = new HashMap<>(message.attributes());
    attributes.keySet().retainAll(message.attributeTypes().keySet());
    OutboxRecord record =
        new OutboxRecord(
            skipped.id(),
            message.topic(),
            key,
            message.body(),
            version,
            Trace.of(message),
            attributes,
            message.attributeTypes(),
            0);
    Publication publication =
        StoreOutbox.of(store)
            .topics()
            .collection(message.topic())
            .<Publication>map(
                collection -> Publication.Insert.of(collection, Payloads.document(message)))
            .orElse(new Publication.Queued(record));
    Publications.commit(store, List.of(publication));
    store.failedLog().remove(List.of(skipped.key()));
  }
}
