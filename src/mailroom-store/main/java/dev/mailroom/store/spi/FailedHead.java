package dev.mailroom.store.spi;

import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * The summary of a failed message that a listing shows, without the payload.
 *
 * @param channel the channel that it arrived on, if known, and otherwise its worker
 * @param cause what it shares with the other failures of one bug, or "" in stored format 1
 * @param size the length of its body in characters
 * @param redriven whether it has been redriven and its worker has not yet applied it
 * @param edited whether someone has replaced the body that it arrived with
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
    String cause,
    int size,
    int attempts,
    Instant failedAt,
    boolean redriven,
    boolean edited) {
  public static final String REDRIVEN = "redriven";

  /** The stored fields that {@link #fromBson} reads. */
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
          "cause",
          "edited",
          "size",
          "attempts",
          "failedAt",
          REDRIVEN);

  /** Returns its position in {@link FailedLog#page}, as text that sorts by time and then by key. */
  public String place() {
    return placeOf(failedAt) + key;
  }

  /** Returns the position just before all messages that failed at this time. */
  public static String placeOf(Instant time) {
    return String.format(Locale.ROOT, "%013d-", Math.max(0, time.toEpochMilli()));
  }

  /** Reads the stored form. Long fields may be missing, because DynamoDB stores them apart. */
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
        text.apply("cause"),
        stored.getNumber("size").intValue(),
        stored.getNumber("attempts").intValue(),
        time(stored, "failedAt"),
        stored.containsKey(REDRIVEN),
        stored.containsKey("edited"));
  }

  public FailedHead withCause(String found) {
    return new FailedHead(
        key,
        worker,
        topic,
        channel,
        id,
        receivedId,
        group,
        reason,
        found,
        size,
        attempts,
        failedAt,
        redriven,
        edited);
  }

  /** Reads a time, which a store without a date type keeps as ISO 8601 text. */
  public static Instant time(BsonDocument document, String name) {
    return document.isString(name)
        ? Instant.parse(document.getString(name).getValue())
        : Instant.ofEpochMilli(document.getDateTime(name).getValue());
  }
}
