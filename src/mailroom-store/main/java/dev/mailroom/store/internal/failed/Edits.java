package dev.mailroom.store.internal.failed;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.PinnedId;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.merge.Version;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Gives a failed message a new body. The original travels in a system attribute, so every worker
 * stores it again if the message fails again, and removes it with the message once that is applied.
 */
public final class Edits {
  private static final String ORIGINAL = "OriginalBody";

  private Edits() {}

  public static boolean isEdited(Message message) {
    return message.systemAttributes().containsKey(ORIGINAL);
  }

  /** Returns the body that an edited message arrived with. */
  public static Optional<String> originalBody(Message message) {
    return Optional.ofNullable(message.systemAttributes().get(ORIGINAL));
  }

  /** Returns the message, and then a copy with its original body if it has been edited. */
  public static Stream<Message> versions(Message message) {
    return Stream.concat(
        Stream.of(message),
        originalBody(message).map(body -> message.toBuilder().body(body).build()).stream());
  }

  /**
   * Returns the message with another body and the same id and version, or throws {@link Reject}.
   */
  public static FailedMessage withBody(FailedMessage failed, String body) {
    Message old = failed.message();
    Message.Builder message = old.toBuilder().body(body);
    if (old.isDocument()) {
      BsonDocument document =
          DocumentTypes.restore(Payloads.document(old), JsonToBson.document(body));
      Storable.check(document);
      message.body(BsonToJson.text(document)).bson(Payloads.bytes(document));
    }
    Map<String, String> system = new HashMap<>(old.systemAttributes());
    system.putIfAbsent(ORIGINAL, old.body());
    Map<String, String> attributes = new HashMap<>(old.attributes());
    // Without a position, the body breaks the tie between messages that were sent at one time.
    if (old.position().isEmpty() && !attributes.containsKey(OutboxRecord.SEQUENCE)) {
      attributes.putIfAbsent(OutboxRecord.VERSION, Version.of(old).toText());
    }
    Message edited = message.attributes(attributes).systemAttributes(system).build();
    // Equal ids mean that none was found in the old body, and then the new one may supply it.
    if (!failed.id().equals(old.id())) {
      edited = PinnedId.pin(edited, failed.id());
    }
    return new FailedMessage(
        failed.worker(),
        failed.id(),
        edited,
        failed.reason(),
        failed.error(),
        failed.attempts(),
        failed.failedAt());
  }
}
