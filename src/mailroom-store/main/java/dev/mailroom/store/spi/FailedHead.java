package dev.mailroom.store.spi;

import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * What a list shows of a failed message: all but its payload.
 *
 * @param channel the one that it came on, where that is known, and else its worker
 * @param size the characters of its body
 * @param redriven whether it has been sent back, and its worker has yet to take it
 */
public record FailedHead(
    String key,
    String worker,
    String topic,
    String channel,
    String id,
    String receivedId,
    @Nullable String group,
    String reason,
    int size,
    int attempts,
    Instant failedAt,
    boolean redriven) {
  public static final String REDRIVEN = "redriven";

  /** The stored fields that it is made of. */
  public static final List<String> FIELDS =
      List.of(
          Target.ID,
          "worker",
          "topic",
          "channel",
          "id",
          "receivedId",
          "group",
          "reason",
          "size",
          "attempts",
          "failedAt",
          REDRIVEN);

  /** Text that sorts by time and then by key. */
  public String place() {
    return placeOf(failedAt) + key;
  }

  /** Sorts just before all that failed at this time. */
  public static String placeOf(Instant time) {
    return String.format(Locale.ROOT, "%013d-", Math.max(0, time.toEpochMilli()));
  }

  /** DynamoDB keeps a large message's long fields apart, so they may be missing here. */
  public static FailedHead fromBson(BsonDocument stored) {
    UnaryOperator<String> text = name -> stored.getString(name, new BsonString("")).getValue();
    return new FailedHead(
        text.apply(Target.ID),
        text.apply("worker"),
        text.apply("topic"),
        text.apply(stored.containsKey("channel") ? "channel" : "worker"),
        text.apply("id"),
        text.apply("receivedId"),
        stored.containsKey("group") ? text.apply("group") : null,
        text.apply("reason"),
        stored.getNumber("size").intValue(),
        stored.getNumber("attempts").intValue(),
        time(stored, "failedAt"),
        stored.containsKey(REDRIVEN));
  }

  /** A store without dates keeps them as ISO text. */
  public static Instant time(BsonDocument document, String name) {
    return document.isString(name)
        ? Instant.parse(document.getString(name).getValue())
        : Instant.ofEpochMilli(document.getDateTime(name).getValue());
  }
}
