package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.Expression.Constant;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.bson.BsonDateTime;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Converts between dates and local times, in the years where Java and MongoDB agree. */
final class Dates {
  private static final Pattern OFFSET = Pattern.compile("[+-](0\\d|1[0-7])(:?[0-5]\\d)?");
  private static final Set<String> REGIONS = ZoneId.getAvailableZoneIds();

  private Dates() {}

  /** Returns the time of a date or an ObjectId, in milliseconds since 1970. */
  static long millis(BsonValue value) {
    if (value.isObjectId()) {
      int seconds = value.asObjectId().getValue().getTimestamp();
      if (seconds < 0) {
        throw new NeedsServer("the time of an ObjectId from after 2038");
      }
      return seconds * 1000L;
    }
    if (!value.isDateTime()) {
      throw EvaluationFailure.needs("a date", value);
    }
    return value.asDateTime().getValue();
  }

  static ZonedDateTime at(BsonValue date, ZoneId zone) {
    return checked(Instant.ofEpochMilli(millis(date)).atZone(zone));
  }

  /** Returns the date of a local time, unless a change of clocks skips or repeats that time. */
  static BsonValue of(LocalDateTime local, ZoneId zone) {
    if (zone.getRules().getValidOffsets(local).size() != 1) {
      throw new NeedsServer("a local time that a change of clocks skips or repeats");
    }
    return new BsonDateTime(checked(local.atZone(zone)).toInstant().toEpochMilli());
  }

  /** Compiles the operand {@code timezone}. The result is empty where it is null or missing. */
  static Function<Scope, Optional<ZoneId>> zone(OperatorCall call) {
    Expression name = call.get("timezone", new BsonString("UTC"));
    if (!(name instanceof Constant constant)) {
      return scope -> zone(name.evaluate(scope));
    }
    if (!constant.value().isString()) {
      throw new NeedsServer("a timezone that is no string");
    }
    Optional<ZoneId> zone = zone(constant.value());
    return scope -> zone;
  }

  private static Optional<ZoneId> zone(BsonValue value) {
    if (Types.isNullish(value)) {
      return Optional.empty();
    }
    String name = Types.text(value);
    if (name.equals("UTC") || name.equals("GMT")) {
      return Optional.of(ZoneOffset.UTC);
    }
    if (OFFSET.matcher(name).matches()
        || (REGIONS.contains(name) && name.contains("/") && !name.startsWith("SystemV"))) {
      return Optional.of(ZoneId.of(name));
    }
    throw new NeedsServer("a name of a time zone that the JDK does not know");
  }

  private static ZonedDateTime checked(ZonedDateTime time) {
    boolean fixed = time.getZone() instanceof ZoneOffset;
    if (time.getYear() < (fixed ? 1 : 1975) || time.getYear() > (fixed ? 9999 : 2037)) {
      throw new NeedsServer(
          fixed ? "a year before 1 or after 9999" : "a time zone before 1975 or after 2037");
    }
    return time;
  }
}
