package dev.mailroom.mongodb.internal.queue;

import static dev.mailroom.mongodb.internal.MongoExpressions.call;
import static dev.mailroom.mongodb.internal.MongoExpressions.date;
import static dev.mailroom.mongodb.internal.MongoExpressions.field;
import static dev.mailroom.mongodb.internal.MongoExpressions.timeOf;

import com.mongodb.client.model.Filters;
import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.ObjectIds;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/** The document format of ts-mongo-queue. A document's times are either all text or all dates. */
public final class QueueFormat {
  public static final String PAYLOAD = "payload";
  public static final String VISIBLE = "visible";
  public static final String ACK = "ack";
  public static final String TRIES = "tries";
  public static final String DELETED = "deleted";
  public static final String CREATED_AT = "createdAt";
  public static final String ATTRIBUTES = "attributes";

  /** The first value of {@link #VISIBLE}, which tells the time of sending to the millisecond. */
  public static final String FIRST_VISIBLE = "firstVisible";

  public static final Bson NOT_DONE = Filters.eq(DELETED, null);

  /** Leaves room for the fields that a get and the move to a dead queue add. */
  private static final int MAX_BYTES = Storable.MAX_BYTES - 16 * 1024;

  /** MongoDB compares these times as text, so they always have three fraction digits. */
  private static final DateTimeFormatter TEXT =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private QueueFormat() {}

  public static BsonDocument create(
      BsonValue payload, Map<String, String> attributes, Duration delay, boolean dates) {
    Instant now = Instant.now();
    BsonDocument message = new BsonDocument(Target.ID, ObjectIds.next());
    if (dates) {
      message.put(CREATED_AT, date(now));
    }
    message.put(VISIBLE, dates ? date(now.plus(delay)) : text(now.plus(delay)));
    message.put(PAYLOAD, payload);
    return attributes.isEmpty() ? message : message.append(ATTRIBUTES, toBson(attributes));
  }

  public static BsonDocument toBson(Map<String, String> attributes) {
    BsonDocument stored = new BsonDocument();
    attributes.forEach((name, value) -> stored.put(name, new BsonString(value)));
    return stored;
  }

  /** Throws {@link Reject} if the message cannot be stored. */
  public static BsonDocument checked(BsonDocument message) {
    Storable.check(message);
    if (Storable.size(Storable.encode(message)) > MAX_BYTES) {
      throw new Reject("a queue's message would be larger than 16 MiB");
    }
    return message;
  }

  public static Bson visibleAt(Instant time) {
    return Filters.or(
        Filters.and(NOT_DONE, Filters.lte(VISIBLE, text(time))),
        Filters.and(NOT_DONE, Filters.lte(VISIBLE, date(time))));
  }

  public static Bson inFlightAt(Instant time) {
    Bson hidden = Filters.or(Filters.gt(VISIBLE, text(time)), Filters.gt(VISIBLE, date(time)));
    return Filters.and(NOT_DONE, Filters.exists(TRIES), hidden);
  }

  /** Returns an expression for a time, as text or as a date to match the document it goes into. */
  public static BsonValue matchingTime(Instant time) {
    BsonValue isDate =
        call("$eq", new BsonDocument("$type", field(VISIBLE)), new BsonString("date"));
    return call("$cond", isDate, date(time), text(time));
  }

  /** Returns an update that sets a field to a time, as text or as a date to match the document. */
  public static List<BsonDocument> setTime(String field, Instant time) {
    return List.of(new BsonDocument("$set", new BsonDocument(field, matchingTime(time))));
  }

  public static List<BsonDocument> markDone() {
    return setTime(DELETED, Instant.now());
  }

  public static String id(BsonDocument message) {
    return BsonToJson.plain(message.get(Target.ID, BsonNull.VALUE));
  }

  public static BsonValue payload(BsonDocument message) {
    return message.get(PAYLOAD, BsonNull.VALUE);
  }

  public static int tries(BsonDocument message) {
    return message.isNumber(TRIES) ? message.getNumber(TRIES).intValue() : 0;
  }

  public static Map<String, String> attributes(BsonDocument message) {
    Map<String, String> attributes = new HashMap<>();
    if (message.get(ATTRIBUTES) instanceof BsonDocument stored) {
      stored.forEach((name, value) -> attributes.put(name, BsonToJson.plain(value)));
    }
    return attributes;
  }

  /** A delay moves the first visible time, so the result is capped at the ObjectId's second. */
  public static Instant sentAt(BsonDocument message) {
    Optional<Instant> stated =
        time(message.get(CREATED_AT)).or(() -> time(message.get(FIRST_VISIBLE)));
    if (!message.isObjectId(Target.ID)) {
      return stated.orElse(Instant.EPOCH);
    }
    Instant second = timeOf(message.getObjectId(Target.ID));
    Instant latest = second.plusMillis(999);
    return stated.map(time -> time.isAfter(latest) ? latest : time).orElse(second);
  }

  private static Optional<Instant> time(@Nullable BsonValue value) {
    try {
      return Optional.ofNullable(value).map(BsonToJson::plain).map(Instant::parse);
    } catch (DateTimeParseException notATime) {
      return Optional.empty();
    }
  }

  private static BsonString text(Instant time) {
    return new BsonString(TEXT.format(time));
  }
}
