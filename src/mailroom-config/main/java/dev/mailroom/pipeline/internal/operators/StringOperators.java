package dev.mailroom.pipeline.internal.operators;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Numbers;
import dev.mailroom.pipeline.internal.Regex;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.pipeline.internal.WorkBudget;
import dev.mailroom.store.internal.bson.Values;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Strings. Positions count code points, and only ASCII letters have a case. */
final class StringOperators {
  private static final String WHITE_SPACE =
      "\0 \t\n\u000B\f\r\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A";

  private StringOperators() {}

  static void addTo(Operators table) {
    table.untilNull("$concat", value -> new BsonString(Types.text(value)), StringOperators::concat);
    table.unary("$toLower", value -> new BsonString(changeCase(coerce(value), 'A', 'a')));
    table.unary("$toUpper", value -> new BsonString(upper(value)));
    table.binary(
        "$strcasecmp",
        (a, b) -> new BsonInt32(Integer.signum(Values.compareText(upper(a), upper(b)))));
    table.unary("$strLenBytes", value -> new BsonInt32(Types.text(value).getBytes(UTF_8).length));
    table.unary("$strLenCP", value -> new BsonInt32(length(Types.text(value))));
    table.add("$substrCP", 3, 3, (values, budget) -> substring(values));
    table.add("$substrBytes", 3, 3, (values, budget) -> substringOfBytes(values));
    table.add("$substr", 3, 3, (values, budget) -> substringOfBytes(values));
    table.add("$indexOfCP", StringOperators::indexOf);
    table.binaryOrNull(
        "$split", (text, separator) -> split(Types.text(text), Types.text(separator)));
    table.add("$trim", call -> trim(call, true, true));
    table.add("$ltrim", call -> trim(call, true, false));
    table.add("$rtrim", call -> trim(call, false, true));
    table.add("$replaceOne", call -> replace(call, 1));
    table.add("$replaceAll", call -> replace(call, Integer.MAX_VALUE));
    table.add("$regexMatch", StringOperators::regexMatch);
  }

  private static BsonValue concat(List<BsonValue> values, WorkBudget budget) {
    budget.spend(
        budget.allow(values.stream().mapToLong(value -> Types.text(value).length()).sum()) / 16);
    return new BsonString(values.stream().map(Types::text).collect(joining()));
  }

  /** Converts a value to text, for the older operators that accept more types than strings. */
  private static String coerce(BsonValue value) {
    return switch (value.getBsonType()) {
      case NULL, UNDEFINED -> "";
      case STRING, INT32, INT64, DECIMAL128, DATE_TIME -> ConversionOperators.toText(value);
      case DOUBLE -> throw new NeedsServer("a double in place of a string");
      default -> throw EvaluationFailure.needs("a string", value);
    };
  }

  private static String upper(BsonValue value) {
    return changeCase(coerce(value), 'a', 'A');
  }

  private static String changeCase(String text, char fromA, char toA) {
    char[] letters = text.toCharArray();
    for (int i = 0; i < letters.length; i++) {
      if (letters[i] >= fromA && letters[i] < fromA + 26) {
        letters[i] = (char) (letters[i] - fromA + toA);
      }
    }
    return new String(letters);
  }

  private static int length(String text) {
    return text.codePointCount(0, text.length());
  }

  /** Returns the char index after this many code points, or the length of a shorter text. */
  private static int offset(String text, long codePoints) {
    return codePoints >= length(text)
        ? text.length()
        : text.offsetByCodePoints(0, (int) codePoints);
  }

  private static BsonValue substring(List<BsonValue> values) {
    String text = coerce(values.get(0));
    long start = Types.notNegative(values.get(1));
    long end = start + Types.notNegative(values.get(2));
    return new BsonString(text.substring(offset(text, start), offset(text, end)));
  }

  private static BsonValue substringOfBytes(List<BsonValue> values) {
    byte[] bytes = coerce(values.get(0)).getBytes(UTF_8);
    if (!Numbers.check(values.get(1)).isInt32() || !Numbers.check(values.get(2)).isInt32()) {
      throw new NeedsServer("a position in bytes that is not an int");
    }
    int start = Math.min(bytes.length, Types.notNegative(values.get(1)));
    int count = Types.integer(values.get(2));
    int end = count < 0 ? bytes.length : (int) Math.min(bytes.length, (long) start + count);
    if (IntStream.of(start, end).anyMatch(at -> at < bytes.length && (bytes[at] & 0xC0) == 0x80)) {
      throw new EvaluationFailure("would cut a character in two");
    }
    return new BsonString(new String(bytes, start, end - start, UTF_8));
  }

  private static Expression indexOf(OperatorCall call) {
    List<Expression> operands = call.list(2, 4);
    Expression first = operands.get(0);
    return first.unlessNull(
        (input, scope) -> {
          String text = Types.text(input);
          String wanted = Types.text(operands.get(1).evaluate(scope));
          if (operands.size() > 2 && (text.isEmpty() || wanted.isEmpty() || operands.size() == 4)) {
            throw new NeedsServer("$indexOfCP with an end, or with a start and an empty string");
          }
          int start = operands.size() == 2 ? 0 : Types.notNegative(operands.get(2).evaluate(scope));
          int found = text.indexOf(wanted, start == 0 ? 0 : offset(text, start));
          return new BsonInt32(found < 0 ? -1 : text.codePointCount(0, found));
        });
  }

  private static BsonValue split(String text, String separator) {
    if (separator.isEmpty()) {
      throw new EvaluationFailure("needs a separator that is not empty");
    }
    return new BsonArray(
        Stream.of(text.split(Pattern.quote(separator), -1)).map(BsonString::new).toList());
  }

  private static Expression trim(OperatorCall call, boolean left, boolean right) {
    Expression input = call.keys("input", "chars").get("input");
    Expression chars = call.get("chars", new BsonString(WHITE_SPACE));
    return input.unlessNull(
        (value, scope) -> {
          String text = Types.text(value);
          BsonValue unwanted = chars.evaluate(scope);
          if (Types.isNullish(unwanted)) {
            return Types.NULL;
          }
          Set<Integer> set = Types.text(unwanted).codePoints().boxed().collect(toSet());
          int start = 0;
          int end = text.length();
          while (left && start < end && set.contains(text.codePointAt(start))) {
            start = text.offsetByCodePoints(start, 1);
          }
          while (right && start < end && set.contains(text.codePointBefore(end))) {
            end = text.offsetByCodePoints(end, -1);
          }
          return new BsonString(text.substring(start, end));
        });
  }

  private static Expression replace(OperatorCall call, int times) {
    List<Expression> operands = call.getAll("input", "find", "replacement");
    return scope -> {
      List<BsonValue> values = operands.stream().map(operand -> operand.evaluate(scope)).toList();
      List<String> texts =
          values.stream().filter(value -> !Types.isNullish(value)).map(Types::text).toList();
      if (texts.size() < values.size()) {
        return Types.NULL;
      }
      if (texts.get(1).isEmpty()) {
        throw new NeedsServer("replacing an empty string");
      }
      String text = texts.get(0);
      StringBuilder result = new StringBuilder();
      int done = 0;
      for (int left = times, at = text.indexOf(texts.get(1));
          at >= 0 && left > 0;
          left--, at = text.indexOf(texts.get(1), done)) {
        scope.budget().allow(result.append(text, done, at).append(texts.get(2)).length());
        done = at + texts.get(1).length();
      }
      return new BsonString(result.append(text, done, text.length()).toString());
    };
  }

  private static Expression regexMatch(OperatorCall call) {
    Expression input = call.keys("input", "regex", "options").get("input");
    BsonValue regex = call.raw("regex");
    BsonValue source = regex.isRegularExpression() ? regex : new BsonString(call.text("regex"));
    Regex pattern = Regex.of(source, call.has("options") ? call.text("options") : "");
    return scope -> {
      BsonValue value = input.evaluate(scope);
      return BsonBoolean.valueOf(
          !Types.isNullish(value) && pattern.finds(Types.text(value), scope.budget()));
    };
  }
}
