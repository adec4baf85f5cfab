package dev.mailroom.worker.internal;

import dev.mailroom.Reject;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.Values;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Objects;
import org.bson.BsonBinarySubType;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * How a route publishes each result. A value is a literal, or is read from the result.
 *
 * @param cancels whether the route cancels the timer with {@code timerId}, and publishes nothing
 */
public record PublishTemplate(
    Map<String, Value> attributes,
    @Nullable Duration delay,
    @Nullable Value at,
    @Nullable Value timerId,
    boolean cancels) {
  public static final PublishTemplate PLAIN =
      new PublishTemplate(Map.of(), null, null, null, false);

  /** The value at a dotted path of the result, or the literal if there is no path. */
  public record Value(@Nullable String path, BsonValue literal) {
    BsonValue in(BsonDocument result) {
      return path == null
          ? literal
          : Objects.requireNonNullElse(FieldPaths.at(result, path), BsonNull.VALUE);
    }
  }

  public boolean setsTimer() {
    return delay != null || at != null;
  }

  /** Returns a result's options. An attribute that the result has no value for is left out. */
  PublishOptions optionsFor(BsonDocument result) {
    PublishOptions options = PublishOptions.now();
    if (delay != null) {
      options = PublishOptions.after(delay);
    } else if (at != null) {
      options = PublishOptions.at(time(at.in(result)));
    }
    if (timerId != null) {
      options = options.timerId(timerIdOf(result));
    }
    for (Map.Entry<String, Value> attribute : attributes.entrySet()) {
      options = with(options, attribute.getKey(), attribute.getValue().in(result));
    }
    return options;
  }

  String timerIdOf(BsonDocument result) {
    return timerId(Objects.requireNonNull(timerId).in(result));
  }

  /** Throws {@link Reject} for a null or blank id, under which timers would replace each other. */
  public static String timerId(BsonValue value) {
    String id = value.isNull() ? "" : BsonToJson.plain(value);
    if (id.isBlank()) {
      throw new Reject("there is no value for the timer's id");
    }
    return id;
  }

  /** Throws {@link Reject} unless the value is a date, or ISO 8601 text with a zone. */
  public static Instant time(BsonValue value) {
    try {
      return OffsetDateTime.parse(BsonToJson.plain(value)).toInstant();
    } catch (DateTimeParseException e) {
      throw new Reject(
          "\"at\" needs a date, or a time with its zone such as 2027-01-31T09:00:00Z", e);
    }
  }

  /** Adds an attribute of the value's type, or throws {@link Reject} if it has none that fits. */
  public static PublishOptions with(PublishOptions options, String name, BsonValue value) {
    if (value.isNull()) {
      return options;
    }
    if (Values.isFinite(value)) {
      return options.attribute(name, Values.decimal(value));
    }
    if (value.isBinary() && !BsonBinarySubType.isUuid(value.asBinary().getType())) {
      return options.attribute(name, value.asBinary().getData());
    }
    if (value.isArray() && value.asArray().stream().allMatch(BsonValue::isString)) {
      return options.attribute(name, value.asArray().stream().map(BsonToJson::plain).toList());
    }
    if (value.isDocument() || value.isArray() || Values.isNumber(value)) {
      throw new Reject(
          "the attribute \"" + name + "\" needs text, a finite number or a list of texts");
    }
    return options.attribute(name, BsonToJson.plain(value));
  }
}
