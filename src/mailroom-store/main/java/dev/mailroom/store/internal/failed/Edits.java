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
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.merge.Version;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt64;
import org.bson.BsonObjectId;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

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

  /**
   * Returns the message with another body and the same id and version, or throws {@link Reject}.
   */
  public static FailedMessage withBody(FailedMessage failed, String body) {
    Message old = failed.message();
    Message.Builder message = old.toBuilder().body(body);
    if (old.isDocument()) {
      BsonValue document = withTypesOf(Payloads.document(old), JsonToBson.document(body));
      Storable.check(document);
      message.body(BsonToJson.text(document)).bson(Payloads.bytes(document.asDocument()));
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

  /** Gives the values of an edited document the types that plain JSON could not show. */
  private static BsonValue withTypesOf(@Nullable BsonValue old, BsonValue edited) {
    if (old == null) {
      return edited;
    }
    if (old.isDocument() && edited.isDocument()) {
      BsonDocument typed = new BsonDocument();
      edited
          .asDocument()
          .forEach(
              (name, value) -> typed.put(name, withTypesOf(old.asDocument().get(name), value)));
      return typed;
    }
    if (old.isArray() && edited.isArray()) {
      return withTypesOf(old.asArray(), edited.asArray());
    }
    return looks(old).equals(looks(edited)) ? old : asTypeOf(old, edited);
  }

  /** An element may have moved, so it takes the types of an equal one before those of its place. */
  private static BsonArray withTypesOf(BsonArray old, BsonArray edited) {
    Map<String, BsonValue> byLooks = new HashMap<>();
    old.forEach(element -> byLooks.putIfAbsent(looks(element), element));
    BsonArray typed = new BsonArray();
    for (BsonValue element : edited) {
      BsonValue atPlace = old.isEmpty() ? null : old.get(Math.min(typed.size(), old.size() - 1));
      boolean isInPlace = atPlace != null && looks(atPlace).equals(looks(element));
      typed.add(
          withTypesOf(
              isInPlace ? atPlace : byLooks.getOrDefault(looks(element), atPlace), element));
    }
    return typed;
  }

  private static String looks(BsonValue value) {
    return Values.isFinite(value) ? BsonToJson.plain(value) : BsonToJson.tree(value).toString();
  }

  /** Returns a changed value in the type of the old one, if it can have that type. */
  private static BsonValue asTypeOf(BsonValue old, BsonValue edited) {
    if (Values.isFinite(edited)) {
      if (old.isDecimal128()) {
        return JsonToBson.decimal(Values.decimal(edited));
      }
      if (edited.isInt32() && (old.isInt64() || old.isDouble())) {
        int number = edited.asInt32().getValue();
        return old.isInt64() ? new BsonInt64(number) : new BsonDouble(number);
      }
    }
    if (!edited.isString()) {
      return edited;
    }
    String text = edited.asString().getValue();
    try {
      return switch (old.getBsonType()) {
        case DATE_TIME -> new BsonDateTime(OffsetDateTime.parse(text).toInstant().toEpochMilli());
        case OBJECT_ID -> new BsonObjectId(new ObjectId(text));
        case BINARY ->
            BsonBinarySubType.UUID_STANDARD.getValue() == old.asBinary().getType()
                ? new BsonBinary(UUID.fromString(text))
                : new BsonBinary(old.asBinary().getType(), Base64.getDecoder().decode(text));
        default -> edited;
      };
    } catch (DateTimeParseException | IllegalArgumentException | ArithmeticException staysText) {
      return edited;
    }
  }
}
