package dev.mailroom.pipeline.internal.operators;

import static java.time.temporal.ChronoField.DAY_OF_WEEK;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Numbers;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.function.ToLongBiFunction;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/** The operators that read the parts of a date, and convert dates to and from parts and text. */
final class DateOperators {
  private static final Map<String, ToIntFunction<ZonedDateTime>> PARTS =
      Map.ofEntries(
          Map.entry("$year", ZonedDateTime::getYear),
          Map.entry("$month", ZonedDateTime::getMonthValue),
          Map.entry("$dayOfMonth", ZonedDateTime::getDayOfMonth),
          Map.entry("$hour", ZonedDateTime::getHour),
          Map.entry("$minute", ZonedDateTime::getMinute),
          Map.entry("$second", ZonedDateTime::getSecond),
          Map.entry("$millisecond", time -> time.get(ChronoField.MILLI_OF_SECOND)),
          Map.entry("$dayOfYear", ZonedDateTime::getDayOfYear),
          Map.entry("$dayOfWeek", time -> time.get(DAY_OF_WEEK) % 7 + 1),
          Map.entry("$week", time -> (time.getDayOfYear() + 6 - time.get(DAY_OF_WEEK) % 7) / 7),
          Map.entry("$isoDayOfWeek", time -> time.get(DAY_OF_WEEK)),
          Map.entry("$isoWeek", time -> time.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR)),
          Map.entry("$isoWeekYear", time -> time.get(IsoFields.WEEK_BASED_YEAR)));

  private static final List<String> FIELDS =
      List.of("year", "month", "day", "hour", "minute", "second", "millisecond");

  private DateOperators() {}

  static void addTo(Operators table) {
    PARTS.keySet().forEach(name -> table.add(name, DateOperators::part));
    table.add(
        "$dateToParts", call -> inZone(call.keys("date", "timezone"), DateOperators::toParts));
    table.add("$dateFromParts", DateOperators::fromParts);
    table.add("$dateToString", DateOperators::toText);
    table.add("$dateFromString", DateOperators::fromText);
  }

  static int part(String operator, ZonedDateTime time) {
    return Objects.requireNonNull(PARTS.get(operator)).applyAsInt(time);
  }

  private static BsonValue partAsValue(String operator, ZonedDateTime time) {
    return Numbers.whole(part(operator, time), !operator.equals("$isoWeekYear"));
  }

  private static Expression part(OperatorCall call) {
    if (call.spec().isDocument() && !Compiler.isOperator(call.spec().asDocument())) {
      return inZone(call.keys("date", "timezone"), time -> partAsValue(call.name(), time));
    }
    Expression date = call.list(1, 1).get(0);
    return date.unlessNull(
        (value, scope) -> partAsValue(call.name(), Dates.at(value, ZoneOffset.UTC)));
  }

  /** Applies a function to the operand {@code date} in the operand {@code timezone}. */
  static Expression inZone(OperatorCall call, Function<ZonedDateTime, BsonValue> function) {
    Expression date = call.get("date");
    Expression onNull = call.get("onNull", Types.NULL);
    Function<Scope, Optional<ZoneId>> zone = Dates.zone(call);
    // These two operators evaluate the time zone even when the date is null.
    boolean zoneFirst = call.name().equals("$dateToString") || call.name().equals("$dateToParts");
    return scope -> {
      BsonValue value = date.evaluate(scope);
      Optional<ZoneId> known =
          (zoneFirst || !Types.isNullish(value)) ? zone.apply(scope) : Optional.empty();
      if (Types.isNullish(value)) {
        return onNull.evaluate(scope);
      }
      if (PARTS.containsKey(call.name())) {
        // These operators check the date's type even when the time zone is null.
        Dates.millis(value);
      }
      return known.map(one -> function.apply(Dates.at(value, one))).orElse(Types.NULL);
    };
  }

  private static BsonValue toParts(ZonedDateTime time) {
    BsonDocument parts = new BsonDocument();
    for (String field : FIELDS) {
      parts.put(
          field, new BsonInt32(part(field.equals("day") ? "$dayOfMonth" : "$" + field, time)));
    }
    return parts;
  }

  private static Expression fromParts(OperatorCall call) {
    call.keys(Stream.concat(FIELDS.stream(), Stream.of("timezone")).toArray(String[]::new))
        .raw("year");
    List<Expression> fields = new ArrayList<>();
    for (String field : FIELDS) {
      fields.add(
          call.get(field, new BsonInt32(field.equals("month") || field.equals("day") ? 1 : 0)));
    }
    Function<Scope, Optional<ZoneId>> zone = Dates.zone(call);
    return scope -> {
      List<BsonValue> values;
      try {
        values = fields.stream().map(field -> field.evaluate(scope)).toList();
      } catch (EvaluationFailure e) {
        // Another part may be null, and MongoDB may look at that one first.
        throw new NeedsServer("a part of a date that fails (" + e.getMessage() + ")");
      }
      long given =
          values.stream()
              .filter(value -> value.isInt32() && Math.abs((long) Types.integer(value)) < 10_000)
              .count();
      if (given + values.stream().filter(Types::isNullish).count() < values.size()
          || (values.get(0).isInt32() && Types.integer(values.get(0)) < 1000)) {
        throw new NeedsServer("a part of a date that is not a small int");
      }
      if (given < values.size()) {
        return Types.NULL;
      }
      int[] n = values.stream().mapToInt(Types::integer).toArray();
      LocalDateTime local =
          LocalDateTime.of(n[0], 1, 1, 0, 0)
              .plusMonths(n[1] - 1L)
              .plusDays(n[2] - 1L)
              .plusHours(n[3])
              .plusMinutes(n[4])
              .plusSeconds(n[5])
              .plus(n[6], ChronoUnit.MILLIS);
      return zone.apply(scope).map(one -> Dates.of(local, one)).orElse(Types.NULL);
    };
  }

  private static Expression toText(OperatorCall call) {
    call.keys("date", "format", "timezone", "onNull");
    if (!call.has("format") && call.has("timezone")) {
      // The default format ends in Z only where the zone is UTC.
      DateText local = DateText.of("%Y-%m-%dT%H:%M:%S.%L");
      Function<ZoneId, DateText> formats =
          zone -> zone.equals(ZoneOffset.UTC) ? DateText.ISO : local;
      return inZone(call, time -> new BsonString(formats.apply(time.getZone()).format(time)));
    }
    DateText format = call.has("format") ? DateText.of(call.text("format")) : DateText.ISO;
    return inZone(call, time -> new BsonString(format.format(time)));
  }

  private static Expression fromText(OperatorCall call) {
    Expression input =
        call.keys("dateString", "format", "timezone", "onError", "onNull").get("dateString");
    ToLongBiFunction<String, Optional<ZoneId>> parser =
        call.has("format") ? DateText.parser(call.text("format")) : DateText::parse;
    Expression onNull = call.get("onNull", Types.NULL);
    Optional<Expression> onError =
        call.has("onError") ? Optional.of(call.get("onError")) : Optional.empty();
    Function<Scope, Optional<ZoneId>> zone = Dates.zone(call);
    return scope -> {
      BsonValue text = input.evaluate(scope);
      Optional<ZoneId> known = zone.apply(scope);
      if (Types.isNullish(text)) {
        return onNull.evaluate(scope);
      }
      try {
        String date = Types.text(text);
        Optional<ZoneId> given = call.has("timezone") ? known : Optional.empty();
        return known.isEmpty() ? Types.NULL : new BsonDateTime(parser.applyAsLong(date, given));
      } catch (EvaluationFailure e) {
        return onError.orElseThrow(() -> e).evaluate(scope);
      }
    };
  }
}
