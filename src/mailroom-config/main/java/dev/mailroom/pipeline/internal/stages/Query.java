package dev.mailroom.pipeline.internal.stages;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Compiles the query of a {@code $match}. */
public final class Query {
  /** The comparisons of queries and expressions, each as a test on a comparator's result. */
  public static final Map<String, IntPredicate> COMPARISONS =
      Map.of(
          "$eq", order -> order == 0,
          "$gt", order -> order > 0,
          "$gte", order -> order >= 0,
          "$lt", order -> order < 0,
          "$lte", order -> order <= 0);

  private Query() {}

  static Predicate<Scope> compile(BsonDocument query) {
    List<Predicate<Scope>> conditions = new ArrayList<>();
    query.forEach(
        (key, spec) -> conditions.add(key.startsWith("$") ? logic(key, spec) : field(key, spec)));
    return anyReturns(false, conditions).negate();
  }

  /** Returns the top-level fields that a valid query reads, with "$expr" for an expression. */
  static Stream<String> fields(BsonDocument query) {
    return query.keySet().stream()
        .flatMap(
            key ->
                List.of("$and", "$or", "$nor").contains(key)
                    ? query.getArray(key).stream().flatMap(branch -> fields(branch.asDocument()))
                    : Stream.of(FieldPaths.steps(key).get(0)));
  }

  private static Predicate<Scope> logic(String operator, BsonValue spec) {
    if (operator.equals("$expr")) {
      Expression expression = Compiler.TOP.compile(spec);
      return scope -> Types.isTrue(expression.evaluate(scope));
    }
    return switch (operator) {
      case "$comment" -> scope -> true;
      case "$and" -> anyReturns(false, branches(operator, spec)).negate();
      case "$or" -> anyReturns(true, branches(operator, spec));
      case "$nor" -> anyReturns(true, branches(operator, spec)).negate();
      default -> throw new NeedsServer(operator);
    };
  }

  private static List<Predicate<Scope>> branches(String operator, BsonValue spec) {
    if (!spec.isArray()
        || spec.asArray().isEmpty()
        || !spec.asArray().stream().allMatch(BsonValue::isDocument)) {
      throw new InvalidPipeline(operator + " takes a list of one or more queries");
    }
    return spec.asArray().stream().map(branch -> compile(branch.asDocument())).toList();
  }

  /**
   * Tests whether any condition returns this answer. MongoDB chooses its own order, so the
   * remaining conditions are evaluated too, to learn whether one of them would have failed.
   */
  private static Predicate<Scope> anyReturns(boolean answer, List<Predicate<Scope>> conditions) {
    return scope -> {
      boolean settled = false;
      for (Predicate<Scope> condition : conditions) {
        try {
          settled |= condition.test(scope) == answer;
        } catch (EvaluationFailure | NeedsServer e) {
          if (conditions.size() > 1) {
            scope.orderMatters().set(true);
          }
          if (!settled) {
            throw e;
          }
        }
      }
      return settled;
    };
  }

  private static Predicate<Scope> field(String name, BsonValue spec) {
    List<String> path = FieldPaths.steps(name);
    // The JVM follows an array index only in the usual length test, {"a.2": {$exists: true}}.
    boolean asksExists = spec.isDocument() && spec.asDocument().keySet().equals(Set.of("$exists"));
    boolean testsLength = asksExists && path.size() > 1 && isPosition(path.get(path.size() - 1));
    List<String> names = testsLength ? path.subList(0, path.size() - 1) : path;
    if (names.stream().anyMatch(step -> step.matches("\\d*|\\$.*")) || name.contains("\0")) {
      throw new NeedsServer(
          "the path \"" + name + "\" in a $match (for a position, use $expr and $arrayElemAt)");
    }
    Predicate<Conditions.Found> condition = Conditions.compile(spec);
    return scope -> {
      List<BsonValue> found = new ArrayList<>();
      collect(scope.root(), path, 0, found);
      return condition.test(new Conditions.Found(found, true, scope.budget()));
    };
  }

  /** Collects the values at a path. At an array it continues in each document, one level deep. */
  private static void collect(BsonValue value, List<String> path, int step, List<BsonValue> found) {
    if (step == path.size()) {
      found.add(value);
    } else if (value.isArray()) {
      if (isPosition(path.get(step)) && Integer.parseInt(path.get(step)) < value.asArray().size()) {
        found.add(value.asArray().get(Integer.parseInt(path.get(step))));
      }
      value.asArray().stream()
          .filter(BsonValue::isDocument)
          .forEach(element -> collect(element, path, step, found));
    } else {
      collect(Types.field(value, path.get(step)), path, step + 1, found);
    }
  }

  private static boolean isPosition(String step) {
    return !step.isEmpty() && Character.isDigit(step.charAt(0)) && step.matches("0|[1-9]\\d{0,8}");
  }
}
