package dev.mailroom.pipeline;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.bson.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * MongoDB moves a {@code $match} ahead of the stages that it does not depend on. This finds where
 * that could change the outcome, which is then MongoDB's to decide.
 */
final class Reordering {
  private static final Set<String> PROJECTIONS = Set.of("$project", "$set", "$addFields");

  private final List<BsonDocument> specs;
  private final List<Stage> stages;

  /** For each stage, the later ones whose {@code $expr} could be moved ahead of it. */
  private final List<List<Stage>> overtakers = new ArrayList<>();

  private int lastMatch = -1;

  /** Throws {@link NeedsServer} if a move could change results, and not just failures. */
  Reordering(List<BsonDocument> specs, List<Stage> stages) {
    this.specs = specs;
    this.stages = stages;
    Set<String> computedInside = new HashSet<>();
    for (int i = 0; i < specs.size(); i++) {
      String name = specs.get(i).getFirstKey();
      overtakers.add(new ArrayList<>());
      if (PROJECTIONS.contains(name)) {
        computedInside.addAll(
            Projections.computedInside(specs.get(i).getDocument(name), name.equals("$project")));
      } else if (name.equals("$match")) {
        addMatch(i, computedInside);
      }
    }
  }

  /** What a stage's failure means: a later {@code $match} might have dropped the document first. */
  RuntimeException failed(int stage, Failure failure) {
    return stage < lastMatch
        ? new NeedsServer("a failure ahead of a $match (" + failure.getMessage() + ")")
        : failure;
  }

  /**
   * Checks a document that a stage dropped, which a later {@code $expr} might have failed on first.
   */
  void dropped(int stage, Scope scope) {
    try {
      overtakers.get(stage).forEach(match -> match.run(scope, kept -> {}));
    } catch (Failure e) {
      throw new NeedsServer(
          "an $expr that fails on a document which an earlier stage drops ("
              + e.getMessage()
              + ")");
    }
  }

  private void addMatch(int position, Set<String> computedInside) {
    BsonDocument query = specs.get(position).getDocument("$match");
    Set<String> reads = Stream.concat(Query.fields(query), paths(query)).collect(toSet());
    // Where such a field is an array, the move changes the result.
    if (!Collections.disjoint(reads, computedInside)) {
      throw new NeedsServer("a $match on a field that an earlier stage computes inside");
    }
    lastMatch = position;
    for (int i = position - 1;
        i >= 0 && reads.contains("$expr") && !changes(specs.get(i), reads);
        i--) {
      overtakers.get(i).add(stages.get(position));
    }
  }

  private static boolean changes(BsonDocument stage, Set<String> fields) {
    String name = stage.getFirstKey();
    BsonValue spec = stage.get(name, Types.MISSING);
    if (name.equals("$unwind")) {
      Unwind unwind = Unwind.compile(spec);
      return fields.contains(unwind.path().get(0))
          || unwind.indexPath().filter(path -> fields.contains(path.get(0))).isPresent();
    }
    if (PROJECTIONS.contains(name)) {
      return spec.asDocument().entrySet().stream()
          .anyMatch(
              field ->
                  fields.contains(Values.steps(field.getKey()).get(0))
                      && !(name.equals("$project") && Projections.isFlag(field.getValue())));
    }
    return name.startsWith("$replace");
  }

  /** The top-level fields that the paths anywhere in a value start at. */
  private static Stream<String> paths(BsonValue spec) {
    if (spec.isString()) {
      String text = Types.text(spec).replaceFirst("^\\$\\$(ROOT|CURRENT)\\.", "\\$");
      return text.startsWith("$")
          ? Stream.of(Values.steps(text.substring(1)).get(0))
          : Stream.empty();
    }
    if (spec.isArray()) {
      return spec.asArray().stream().flatMap(Reordering::paths);
    }
    return spec.isDocument()
        ? spec.asDocument().values().stream().flatMap(Reordering::paths)
        : Stream.empty();
  }
}
