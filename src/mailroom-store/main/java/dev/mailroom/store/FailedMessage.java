package dev.mailroom.store;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.Digest;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.bson.AttributeRows;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.failed.Edits;
import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.internal.failed.StackTraces;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.Target;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A message that a worker gave up on, with its whole body. {@link Store#failed} lists them.
 *
 * @param id the id by which repeats are detected; {@code message} keeps the id it arrived with
 * @param reason the cause in one line
 * @param error the stack trace, whose text may quote the payload
 */
public record FailedMessage(
    String worker,
    String id,
    Message message,
    String reason,
    String error,
    int attempts,
    Instant failedAt) {
  /** The stored field that replaces {@code body} when the message is a MongoDB document. */
  public static final String DOCUMENT = "document";

  /** Creates the record of a message that has just failed. */
  public static FailedMessage of(
      String worker, String id, Message message, Throwable failure, int attempts) {
    String reason =
        Text.oneLine(
            failure instanceof Reject
                ? Text.firstLine(failure)
                : failure.toString().replaceAll("\\R\\s*", " "));
    String error = StackTraces.print(failure);
    return new FailedMessage(worker, id, message, reason, error, attempts, Instant.now());
  }

  /** Returns its key in the store. The body counts, so two messages with one id are both kept. */
  public String key() {
    return Digest.of(worker, message.topic(), id, message.body());
  }

  /** Returns the stored form. The sender's text is only in string values, so any message fits. */
  public BsonDocument toBson() {
    BsonDocument document =
        new BsonDocument(Target.ID, text(key()))
            .append("worker", text(worker))
            .append("topic", text(message.topic()))
            .append("id", text(id))
            .append("receivedId", text(message.id()))
            .append("reason", text(reason))
            .append("cause", text(FailureCause.of(this)))
            .append("error", text(error))
            .append("size", new BsonInt32(message.body().length()))
            .append("attempts", new BsonInt32(attempts))
            .append("failedAt", new BsonDateTime(failedAt.toEpochMilli()))
            .append("attributes", AttributeRows.of(message.attributes(), message.attributeTypes()))
            .append("systemAttributes", AttributeRows.of(message.systemAttributes(), Map.of()))
            .append("receiveCount", new BsonInt32(message.receiveCount()))
            .append("sentAt", new BsonDateTime(message.sentAt().toEpochMilli()));
    Optional<byte[]> typed = message.bson();
    typed.ifPresentOrElse(
        bytes -> document.put(DOCUMENT, embed(bytes)),
        () -> document.put("body", text(message.body())));
    String channel = message.channel().orElse(message.systemAttributes().get(Source.CHANNEL));
    putText(document, "channel", channel);
    putText(document, "envelope", message.envelope().orElse(null));
    if (Edits.isEdited(message)) {
      document.put("edited", BsonBoolean.TRUE);
    }
    if (message.position().isPresent()) {
      Message.Position position = message.position().get();
      putText(document, "group", position.group());
      putText(document, "sequence", position.sequence().toString());
    }
    return document;
  }

  /** Embeds the bytes as a readable document, unless it nests too deeply to fit inside another. */
  private static BsonValue embed(byte[] bytes) {
    BsonDocument document = Payloads.fromBytes(bytes);
    try {
      Storable.check(document);
      return document;
    } catch (Reject tooDeep) {
      return new BsonBinary(bytes);
    }
  }

  private static BsonValue payload(BsonDocument stored) {
    if (stored.isBinary(DOCUMENT)) {
      return Payloads.fromBytes(stored.getBinary(DOCUMENT).getData());
    }
    return stored.containsKey(DOCUMENT) ? stored.getDocument(DOCUMENT) : stored.getString("body");
  }

  public static FailedMessage fromBson(BsonDocument document) {
    Message.Builder message =
        Payloads.toMessage(text(document, "topic"), text(document, "receivedId"), payload(document))
            .channel(document.containsKey("channel") ? text(document, "channel") : null)
            .attributes(AttributeRows.values(document.getArray("attributes")))
            .attributeTypes(AttributeRows.types(document.getArray("attributes")))
            .systemAttributes(AttributeRows.values(document.getArray("systemAttributes")))
            .receiveCount(document.getNumber("receiveCount").intValue())
            .sentAt(FailedHead.time(document, "sentAt"));
    if (document.containsKey("envelope")) {
      message.envelope(text(document, "envelope"));
    }
    if (document.containsKey("sequence")) {
      String group = document.containsKey("group") ? text(document, "group") : null;
      message.position(new Message.Position(group, new BigInteger(text(document, "sequence"))));
    }
    return new FailedMessage(
        text(document, "worker"),
        text(document, "id"),
        message.build(),
        text(document, "reason"),
        text(document, "error"),
        document.getNumber("attempts").intValue(),
        FailedHead.time(document, "failedAt"));
  }

  private static void putText(BsonDocument document, String name, @Nullable String value) {
    if (value != null) {
      document.put(name, text(value));
    }
  }

  private static BsonString text(String text) {
    return Storable.text(text);
  }

  private static String text(BsonDocument document, String name) {
    return document.getString(name).getValue();
  }
}
