package dev.mailroom.store.internal.failed;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.bson.Values;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt64;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

/** Gives the values of an edited MongoDB document the types that plain JSON could not show. */
final class DocumentTypes {
  private DocumentTypes() {}

  /** Throws {@link Reject} if a date, an id or bytes have become text that is none of these. */
  static BsonDocument restore(BsonDocument old, BsonDocument edited) {
    BsonDocument typed = new BsonDocument();
    edited.forEach((name, value) -> typed.put(name, restore(name, old.get(name), value)));
    return typed;
  }

  private static BsonValue restore(String field, @Nullable BsonValue old, BsonValue edited) {
    if (old == null) {
      return edited;
    }
    if (old.isDocument() && edited.isDocument()) {
      return restore(old.asDocument(), edited.asDocument());
    }
    if (old.isArray() && edited.isArray()) {
      return restoreElements(field, old.asArray(), edited.asArray());
    }
    if (looks(old).equals(looks(edited))) {
      return old;
    }
    if (Values.isFinite(edited)) {
      return asNumberLike(old, edited);
    }
    return edited.isString() ? parseLike(field, old, edited.asString()) : edited;
  }

  /** An element may have moved, so it takes the types of an equal one before those of its place. */
  private static BsonArray restoreElements(String field, BsonArray old, BsonArray edited) {
    List<String> oldLooks = old.stream().map(DocumentTypes::looks).toList();
    Map<String, Integer> places = new HashMap<>();
    IntStream.range(0, old.size()).forEach(place -> places.putIfAbsent(oldLooks.get(place), place));
    BsonArray typed = new BsonArray();
    for (BsonValue element : edited) {
      String looks = looks(element);
      int place = Math.min(typed.size(), old.size() - 1);
      if (place >= 0 && !oldLooks.get(place).equals(looks)) {
        place = places.getOrDefault(looks, place);
      }
      typed.add(restore(field, place < 0 ? null : old.get(place), element));
    }
    return typed;
  }

  private static String looks(BsonValue value) {
    return Values.isFinite(value) ? BsonToJson.plain(value) : BsonToJson.tree(value).toString();
  }

  private static BsonValue asNumberLike(BsonValue old, BsonValue number) {
    if (old.isDecimal128()) {
      return JsonToBson.decimal(Values.decimal(number));
    }
    if (number.isInt32() && (old.isInt64() || old.isDouble())) {
      int whole = number.asInt32().getValue();
      return old.isInt64() ? new BsonInt64(whole) : new BsonDouble(whole);
    }
    return number;
  }

  private static BsonValue parseLike(String field, BsonValue old, BsonString edited) {
    String text = edited.getValue();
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
    } catch (DateTimeParseException | IllegalArgumentException | ArithmeticException e) {
      throw new Reject(
          "the new value of \"%s\" does not fit its type; write it in the form of the old one, %s"
              .formatted(field, looks(old)),
          e);
    }
  }
}
