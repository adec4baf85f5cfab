package dev.mailroom.pipeline.internal.stages;

import static java.util.function.Predicate.not;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Numbers;
import dev.mailroom.pipeline.internal.Regex;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Spelling;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.pipeline.internal.WorkBudget;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.InvalidPipeline;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;

/** The query operators that test the values at one path, such as {@code $gt} and {@code $in}. */
public final class Conditions {
  /**
   * The values at a path.
   *
   * @param matchesElements whether a condition also tests the elements of an array among them
   */
  record Found(List<BsonValue> values, boolean matchesElements, WorkBudget budget) {
    boolean any(Predicate<BsonValue> test) {
      for (BsonValue value : values) {
        if (test.test(value)
            || (matchesElements && value.isArray() && value.asArray().stream().anyMatch(test))) {
          return true;
        }
      }
      return false;
    }

    boolean anyArray(Predicate<BsonArray> test) {
      return values.stream().anyMatch(value -> value.isArray() && test.test(value.asArray()));
    }

    boolean anyElement(Predicate<BsonValue> test) {
      return anyArray(array -> array.stream().anyMatch(test));
    }
  }

  private static final BsonValue TEXT = new BsonString("");
  private static final Map<String, Function<BsonValue, Predicate<Found>>> TABLE = new TreeMap<>();

  static {
    Query.COMPARISONS.forEach(
        (name, accepts) -> TABLE.put(name, operand -> comparison(operand, accepts)));
    TABLE.put("$ne", operand -> not(comparison(operand, order -> order == 0)));
    TABLE.put("$in", Conditions::in);
    TABLE.put("$nin", operand -> not(in(operand)));
    TABLE.put("$all", Conditions::all);
    TABLE.put("$not", Conditions::negation);
    Predicate<Found> exists = found -> found.any(value -> !Types.isMissing(value));
    TABLE.put("$exists", operand -> Types.isTrue(Types.checkKnown(operand)) ? exists : not(exists));
    TABLE.put("$type", Conditions::type);
    TABLE.put("$size", Conditions::size);
    TABLE.put("$mod", Conditions::mod);
    TABLE.put("$elemMatch", Conditions::elemMatch);
    TABLE.put("$regex", operand -> regex(operand, Types.MISSING));
  }

  private Conditions() {}

  public static Set<String> names() {
    return TABLE.keySet();
  }

  /** Compiles what follows a path in a query: operators, or a value to equal. */
  static Predicate<Found> compile(BsonValue spec) {
    if (!hasOperators(spec)) {
      return literal(spec);
    }
    BsonDocument operators = spec.asDocument();
    List<Predicate<Found>> all = new ArrayList<>();
    for (String name : operators.keySet()) {
      BsonValue operand = operators.get(name, Types.MISSING);
      Function<BsonValue, Predicate<Found>> operator = TABLE.get(name);
      if (name.equals("$regex") && operators.containsKey("$options")) {
        all.add(regex(operand, operators.get("$options", Types.MISSING)));
      } else if (operator != null) {
        all.add(operator.apply(operand));
      } else if (!name.startsWith("$")) {
        throw new InvalidPipeline("\"" + name + "\" stands among query operators, and is not one");
      } else if (!name.equals("$options") || !operators.containsKey("$regex")) {
        throw Spelling.unknown(name, names(), name);
      }
    }
    return found -> all.stream().allMatch(condition -> condition.test(found));
  }

  private static boolean hasOperators(BsonValue spec) {
    return spec.isDocument() && Compiler.isOperator(spec.asDocument());
  }

  private static Predicate<Found> literal(BsonValue value) {
    if (hasOperators(value)) {
      throw new NeedsServer("an operator inside a list");
    }
    return value.isRegularExpression()
        ? regex(value, Types.MISSING)
        : comparison(value, order -> order == 0);
  }

  /** A query compares only values of the operand's type, and treats a missing field as null. */
  private static Predicate<Found> comparison(BsonValue operand, IntPredicate accepts) {
    if (Values.isNaN(Types.checkKnown(operand))) {
      throw new NeedsServer("a query for NaN");
    }
    Predicate<BsonValue> holds =
        value ->
            Types.areAlike(value, operand)
                && !Values.isNaN(value)
                && accepts.test(Types.compare(value, operand));
    return found -> found.any(value -> holds.test(Types.orNull(value)));
  }

  private static Predicate<Found> in(BsonValue operand) {
    var choices = list("$in", operand).stream().map(Conditions::literal).toList();
    return found -> choices.stream().anyMatch(choice -> choice.test(found));
  }

  private static Predicate<Found> all(BsonValue operand) {
    List<Predicate<Found>> all = list("$all", operand).stream().map(Conditions::literal).toList();
    return found -> !all.isEmpty() && all.stream().allMatch(one -> one.test(found));
  }

  private static Predicate<Found> negation(BsonValue operand) {
    if (!hasOperators(operand) && !operand.isRegularExpression()) {
      throw new InvalidPipeline("$not takes operators or a regular expression");
    }
    return not(compile(operand));
  }

  private static Predicate<Found> type(BsonValue operand) {
    Set<BsonType> types = EnumSet.noneOf(BsonType.class);
    for (BsonValue name : operand.isArray() ? operand.asArray() : List.of(operand)) {
      if (name.equals(new BsonString("number"))) {
        types.addAll(List.of(BsonType.INT32, BsonType.INT64, BsonType.DOUBLE, BsonType.DECIMAL128));
      } else {
        types.add(Types.named(name).orElseThrow(() -> new NeedsServer("a query for this $type")));
      }
    }
    if (types.isEmpty()) {
      throw new InvalidPipeline("$type takes at least one type");
    }
    return found -> found.any(value -> types.contains(value.getBsonType()));
  }

  private static Predicate<Found> size(BsonValue operand) {
    if (!operand.isInt32() || Types.integer(operand) < 0) {
      throw new NeedsServer("a $size that is not a plain count");
    }
    return found -> found.anyArray(array -> array.size() == Types.integer(operand));
  }

  private static Predicate<Found> mod(BsonValue operand) {
    List<BsonValue> parts = list("$mod", operand);
    if (parts.size() != 2
        || !parts.stream().allMatch(BsonValue::isInt32)
        || Numbers.isZero(parts.get(0))) {
      throw new NeedsServer("a $mod that is not two ints");
    }
    int divisor = Types.integer(parts.get(0));
    int remainder = Types.integer(parts.get(1));
    Predicate<BigInteger> fits =
        whole -> whole.bitLength() < Long.SIZE && whole.longValue() % divisor == remainder;
    return found ->
        found.any(one -> Values.isFinite(one) && fits.test(Values.exact(one).toBigInteger()));
  }

  private static Predicate<Found> elemMatch(BsonValue operand) {
    if (!(operand instanceof BsonDocument spec)) {
      throw new InvalidPipeline("$elemMatch takes an object");
    }
    if (!spec.isEmpty() && TABLE.containsKey(spec.getFirstKey())) {
      Predicate<Found> condition = compile(spec);
      return found ->
          found.anyElement(one -> condition.test(new Found(List.of(one), false, found.budget)));
    }
    Predicate<Scope> query = Query.compile(spec);
    if (Query.fields(spec).anyMatch("$expr"::equals)) {
      throw new InvalidPipeline("$expr cannot stand inside $elemMatch");
    }
    return found ->
        found.anyElement(
            one ->
                (one.isDocument() || one.isArray())
                    && query.test(new Scope(asDocument(one), found.budget)));
  }

  /** MongoDB treats a nested array as a document whose keys are the indexes. */
  private static BsonDocument asDocument(BsonValue element) {
    if (element.isDocument()) {
      return element.asDocument();
    }
    BsonDocument document = new BsonDocument();
    element.asArray().forEach(value -> document.put(String.valueOf(document.size()), value));
    return document;
  }

  private static Predicate<Found> regex(BsonValue pattern, BsonValue options) {
    if ((!pattern.isString() && !pattern.isRegularExpression())
        || (!options.isString() && !Types.isMissing(options))) {
      throw new InvalidPipeline("$regex and $options take strings");
    }
    Regex regex = Regex.of(pattern, options.isString() ? Types.text(options) : "");
    return found ->
        found.any(
            value -> Types.areAlike(value, TEXT) && regex.finds(Types.text(value), found.budget));
  }

  private static List<BsonValue> list(String operator, BsonValue operand) {
    if (!operand.isArray()) {
      throw new InvalidPipeline(operator + " takes a list");
    }
    return operand.asArray();
  }
}
