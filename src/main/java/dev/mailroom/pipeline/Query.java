package dev.mailroom.pipeline;

import dev.mailroom.bson.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Compiles a {@code $match} that compares paths with scalar literals. */
final class Query {
  /** A test of one value that a path leads to; null stands for a missing one. */
  @FunctionalInterface
  private interface Test {
    boolean passes(@Nullable BsonValue value);
  }

  private Query() {}

  static Predicate<BsonDocument> compile(BsonDocument query) {
    List<Predicate<BsonDocument>> conditions = new ArrayList<>();
    query.forEach(
        (key, spec) -> conditions.add(key.startsWith("$") ? logic(key, spec) : field(key, spec)));
    return all(conditions);
  }

  /** The top-level fields that a query which has compiled looks at. */
  static Stream<String> fields(BsonDocument query) {
    return query.entrySet().stream()
        .flatMap(
            entry ->
                entry.getKey().startsWith("$")
                    ? entry.getValue().asArray().stream()
                        .flatMap(branch -> fields(branch.asDocument()))
                    : Stream.of(Values.steps(entry.getKey()).get(0)));
  }

  private static Predicate<BsonDocument> logic(String operator, BsonValue spec) {
    return switch (operator) {
      case "$and" -> all(branches(operator, spec));
      case "$or" -> any(branches(operator, spec));
      case "$nor" -> any(branches(operator, spec)).negate();
      default -> throw new NeedsServer(operator);
    };
  }

  private static List<Predicate<BsonDocument>> branches(String operator, BsonValue spec) {
    if (!spec.isArray()
        || spec.asArray().isEmpty()
        || !spec.asArray().stream().allMatch(BsonValue::isDocument)) {
      throw new InvalidPipeline(operator + " takes a list of one or more queries");
    }
    return spec.asArray().stream().map(branch -> compile(branch.asDocument())).toList();
  }

  private static Predicate<BsonDocument> field(String name, BsonValue spec) {
    List<String> path = Values.steps(name);
    if (path.stream().anyMatch(step -> step.matches("\\d*|\\$.*")) || name.contains("\0")) {
      throw new NeedsServer("the path \"" + name + "\"");
    }
    if (!spec.isDocument() || !Expression.isOperator(spec.asDocument())) {
      return operator(path, "$eq", spec);
    }
    return all(
        spec.asDocument().entrySet().stream()
            .map(entry -> operator(path, entry.getKey(), entry.getValue()))
            .toList());
  }

  private static Predicate<BsonDocument> operator(
      List<String> path, String name, BsonValue operand) {
    return switch (name) {
      case "$eq" -> at(path, comparison(operand, order -> order == 0));
      case "$gt" -> at(path, comparison(operand, order -> order > 0));
      case "$gte" -> at(path, comparison(operand, order -> order >= 0));
      case "$lt" -> at(path, comparison(operand, order -> order < 0));
      case "$lte" -> at(path, comparison(operand, order -> order <= 0));
      case "$ne" -> operator(path, "$eq", operand).negate();
      case "$in" ->
          any(list(name, operand).stream().map(one -> operator(path, "$eq", one)).toList());
      case "$nin" -> operator(path, "$in", operand).negate();
      case "$exists" -> exists(path, operand);
      default -> throw new NeedsServer(name);
    };
  }

  private static List<BsonValue> list(String operator, BsonValue operand) {
    if (!operand.isArray()) {
      throw new InvalidPipeline(operator + " takes a list");
    }
    return operand.asArray();
  }

  private static Predicate<BsonDocument> exists(List<String> path, BsonValue operand) {
    if (!operand.isBoolean() && !operand.isInt32()) {
      throw new NeedsServer("$exists with neither true nor false");
    }
    boolean wanted =
        operand.isBoolean() ? operand.asBoolean().getValue() : operand.asInt32().getValue() != 0;
    Predicate<BsonDocument> exists = at(path, Objects::nonNull);
    return wanted ? exists : exists.negate();
  }

  /** A query compares only values of the operand's own kind, and takes missing for null. */
  private static Test comparison(BsonValue operand, IntPredicate accepts) {
    if (operand.isNull()) {
      return value -> (value == null || value.isNull()) && accepts.test(0);
    }
    if (operand.isBoolean()) {
      return value ->
          value != null
              && value.isBoolean()
              && accepts.test(value.asBoolean().compareTo(operand.asBoolean()));
    }
    if (operand.isString()) {
      String text = operand.asString().getValue();
      return value ->
          value != null
              && value.isString()
              && accepts.test(Values.compareText(value.asString().getValue(), text));
    }
    if (Values.isFinite(operand)) {
      return value ->
          value != null
              && Values.isNumber(value)
              && !Values.isNaN(value)
              && accepts.test(Values.compareNumbers(value, operand));
    }
    throw new NeedsServer("a $match against an object or a list");
  }

  private static Predicate<BsonDocument> at(List<String> path, Test test) {
    return document -> reaches(document, path, 0, test);
  }

  /** Whether the path leads to a value that passes. It branches at arrays, one level at a time. */
  private static boolean reaches(BsonDocument document, List<String> path, int step, Test test) {
    BsonValue value = document.get(path.get(step));
    BsonArray array = value != null && value.isArray() ? value.asArray() : null;
    if (step == path.size() - 1) {
      return test.passes(value) || (array != null && array.stream().anyMatch(test::passes));
    }
    if (array != null) {
      return array.stream()
          .anyMatch(
              element ->
                  element.isDocument() && reaches(element.asDocument(), path, step + 1, test));
    }
    return (value != null && value.isDocument())
        ? reaches(value.asDocument(), path, step + 1, test)
        : test.passes(null);
  }

  private static Predicate<BsonDocument> all(List<Predicate<BsonDocument>> conditions) {
    return document -> conditions.stream().allMatch(condition -> condition.test(document));
  }

  private static Predicate<BsonDocument> any(List<Predicate<BsonDocument>> conditions) {
    return document -> conditions.stream().anyMatch(condition -> condition.test(document));
  }
}
