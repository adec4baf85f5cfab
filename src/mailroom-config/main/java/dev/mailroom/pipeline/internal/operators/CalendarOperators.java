package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.internal.Suggestions;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Numbers;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.InvalidPipeline;
import java.time.DayOfWeek;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAdjusters;
import java.time.temporal.TemporalUnit;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonInt64;
import org.bson.BsonValue;

/** Adding to dates, truncating them, and counting the boundaries between two. */
final class CalendarOperators {
  private static final Map<String, TemporalUnit> UNITS =
      Map.of(
          "year", ChronoUnit.YEARS,
          "quarter", IsoFields.QUARTER_YEARS,
          "month", ChronoUnit.MONTHS,
          "week", ChronoUnit.WEEKS,
          "day", ChronoUnit.DAYS,
          "hour", ChronoUnit.HOURS,
          "minute", ChronoUnit.MINUTES,
          "second", ChronoUnit.SECONDS,
          "millisecond", ChronoUnit.MILLIS);

  private CalendarOperators() {}

  static void addTo(Operators table) {
    table.add("$dateAdd", call -> add(call, 1));
    table.add("$dateSubtract", call -> add(call, -1));
    table.add("$dateTrunc", CalendarOperators::truncate);
    table.add("$dateDiff", CalendarOperators::difference);
  }

  private static Expression add(OperatorCall call, int sign) {
    Expression start = call.keys("startDate", "unit", "amount", "timezone").get("startDate");
    Expression amount = call.get("amount");
    TemporalUnit unit = unit(call);
    Function<Scope, Optional<ZoneId>> zones = Dates.zone(call);
    return start.unlessNull(
        (date, scope) -> {
          BsonValue count = amount.evaluate(scope);
          Optional<ZoneId> zone = Types.isNullish(count) ? Optional.empty() : zones.apply(scope);
          if (zone.isEmpty()) {
            return Types.NULL;
          }
          ZonedDateTime time = Dates.at(date, zone.get());
          if (Math.abs(Values.toDouble(Numbers.check(count))) > (unit.isDateBased() ? 1e6 : 2e9)) {
            throw new NeedsServer("adding a huge amount to a date");
          }
          long steps = (long) sign * Types.integer(count);
          if (Dates.millis(date) < 0
              || (time.getDayOfMonth() > 28 && unit == IsoFields.QUARTER_YEARS)) {
            throw new NeedsServer(
                "adding to a date before 1970, or quarters to a day after the 28th");
          }
          ZoneId clock = unit.isDateBased() ? zone.get() : ZoneOffset.UTC;
          LocalDateTime local = time.withZoneSameInstant(clock).toLocalDateTime();
          return Dates.of(local.plus(steps, unit), clock);
        });
  }

  private static Expression truncate(OperatorCall call) {
    TemporalUnit unit = unit(call.keys("date", "unit", "timezone", "startOfWeek"));
    DayOfWeek first = startOfWeek(call);
    return DateOperators.inZone(
        call,
        time -> {
          ZoneId zone = unit.isDateBased() ? time.getZone() : time.getOffset();
          return Dates.of(truncate(time, unit, first), zone);
        });
  }

  private static Expression difference(OperatorCall call) {
    Expression start =
        call.keys("startDate", "endDate", "unit", "timezone", "startOfWeek").get("startDate");
    Expression end = call.get("endDate");
    TemporalUnit unit = unit(call);
    DayOfWeek first = startOfWeek(call);
    Function<Scope, Optional<ZoneId>> zones = Dates.zone(call);
    return scope -> {
      BsonValue from = start.evaluate(scope);
      BsonValue to = Types.isNullish(from) ? Types.NULL : end.evaluate(scope);
      Optional<ZoneId> zone = Types.isNullish(to) ? Optional.empty() : zones.apply(scope);
      if (zone.isEmpty()) {
        return Types.NULL;
      }
      ZonedDateTime a = Dates.at(from, zone.get());
      ZonedDateTime b = Dates.at(to, zone.get());
      long boundaries = unit.between(truncate(a, unit, first), truncate(b, unit, first));
      int offsetChange = b.getOffset().getTotalSeconds() - a.getOffset().getTotalSeconds();
      long clockChange = unit.isDateBased() ? 0 : offsetChange * 1000L;
      if (clockChange != 0 && clockChange % unit.getDuration().toMillis() != 0) {
        throw new NeedsServer("hours across a change of clocks by half an hour");
      }
      return new BsonInt64(boundaries - clockChange / unit.getDuration().toMillis());
    };
  }

  private static LocalDateTime truncate(ZonedDateTime time, TemporalUnit unit, DayOfWeek first) {
    LocalDateTime day = time.toLocalDateTime().truncatedTo(ChronoUnit.DAYS);
    if (unit == ChronoUnit.YEARS) {
      return day.withDayOfYear(1);
    }
    if (unit == IsoFields.QUARTER_YEARS) {
      return day.with(IsoFields.DAY_OF_QUARTER, 1);
    }
    if (unit == ChronoUnit.MONTHS) {
      return day.withDayOfMonth(1);
    }
    return unit == ChronoUnit.WEEKS
        ? day.with(TemporalAdjusters.previousOrSame(first))
        : time.toLocalDateTime().truncatedTo(unit);
  }

  private static TemporalUnit unit(OperatorCall call) {
    String name = call.text("unit");
    TemporalUnit unit = UNITS.get(name);
    if (unit == null) {
      throw new InvalidPipeline(Suggestions.unknown("unit", name, new TreeSet<>(UNITS.keySet())));
    }
    return unit;
  }

  private static DayOfWeek startOfWeek(OperatorCall call) {
    String name =
        call.has("startOfWeek") ? call.text("startOfWeek").toUpperCase(Locale.ROOT) : "SUNDAY";
    return Stream.of(DayOfWeek.values())
        .filter(day -> name.equals(day.name()) || name.equals(day.name().substring(0, 3)))
        .findFirst()
        .orElseThrow(() -> new NeedsServer("this startOfWeek"));
  }
}
