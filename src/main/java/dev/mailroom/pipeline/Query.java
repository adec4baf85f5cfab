package dev.mailroom.pipeline;

import dev.mailroom.bson.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Compiles the query of a {@code $match}. */
final class Query {
  /** The comparisons that queries and expressions share, by what each accepts of an order. */
  static final Map<String, IntPredicate> COMPARISONS =
      Map.of(
          "$eq",
          order -> order == 0,
          "$gt",
          order -> order > 0,
          "$gte",
          order -> order >= 0,
          "$lt",
          order -> order < 0,
          "$lte",
          order -> order <= 0);

  private Query() {}

  static Predicate<Scope> compile(BsonDocument query) {
    List<Predicate<Scope>> conditions = new ArrayList<>();
    query.forEach(
        (key, spec) -> conditions.add(key.startsWith("$") ? logic(key, spec) : field(key, spec)));
    return counting(conditions, passed -> passed == conditions.size());
  }

  /**
   * The top-level fields that a query which has compiled looks at, with "$expr" for an expression.
   */
  static Stream<String> fields(BsonDocument query) {
    return query.entrySet().stream()
        .flatMap(
            entry ->
                switch (entry.getKey()) {
                  case "$and", "$or", "$nor" ->
                      entry.getValue().asArray().stream()
                          .flatMap(branch -> fields(branch.asDocument()));
                  default -> Stream.of(Values.steps(entry.getKey()).get(0));
                });
  }

  private static Predicate<Scope> logic(String operator, BsonValue spec) {
    if (operator.equals("$expr")) {
      Expression expression = Compiler.TOP.compile(spec);
      return scope -> Types.isTrue(expression.evaluate(scope));
    }
    return switch (operator) {
      case "$comment" -> scope -> true;
      case "$and" -> counting(branches(operator, spec), passed -> passed == spec.asArray().size());
      case "$or" -> counting(branches(operator, spec), passed -> passed > 0);
      case "$nor" -> counting(branches(operator, spec), passed -> passed == 0);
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

  /** MongoDB tests conditions in an order of its own, so one that fails might be reached or not. */
  private static Predicate<Scope> counting(
      List<Predicate<Scope>> conditions, IntPredicate accepts) {
    return scope -> {
      int passed = 0;
      for (Predicate<Scope> condition : conditions) {
        try {
          passed += condition.test(scope) ? 1 : 0;
        } catch (Failure e) {
          throw conditions.size() == 1
              ? e
              : new NeedsServer(
                  "an $expr that fails beside other conditions (" + e.getMessage() + ")");
        }
      }
      return accepts.test(passed);
    };
  }

  private static Predicate<Scope> field(String name, BsonValue spec) {
    List<String> path = Values.steps(name);
    if (path.stream().anyMatch(step -> step.matches("\\d*|\\$.*")) || name.contains("\0")) {
      throw new NeedsServer("the path \"" + name + "\"");
    }
    Conditions.Condition condition = Conditions.compile(spec);
    return scope -> {
      List<BsonValue> found = new ArrayList<>();
      collect(scope.root(), path, 0, found);
      return condition.holds(new Conditions.Found(found, true, scope.budget()));
    };
  }

  /** A path branches at arrays, into the documents there, one level at a time. */
  private static void collect(BsonValue value, List<String> path, int step, List<BsonValue> found) {
    if (step == path.size()) {
      found.add(value);
    } else if (value.isArray()) {
      value.asArray().stream()
          .filter(BsonValue::isDocument)
          .forEach(element -> collect(element, path, step, found));
    } else {
      collect(
          value.isDocument()
              ? value.asDocument().get(path.get(step), Types.MISSING)
              : Types.MISSING,
          path,
          step + 1,
          found);
    }
  }
}
