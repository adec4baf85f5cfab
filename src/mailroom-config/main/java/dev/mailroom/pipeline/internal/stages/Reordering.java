package dev.mailroom.pipeline.internal.stages;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.store.internal.bson.FieldPaths;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * MongoDB moves a {@code $match} ahead of the stages that it does not depend on. This notices the
 * documents for which that could change the outcome.
 */
public final class Reordering {
  private static final Set<String> PROJECTIONS = Set.of("$project", "$set", "$addFields");

  /** For each stage, the later ones whose {@code $expr} could be moved ahead of it. */
  private final List<List<Stage>> overtakers = new ArrayList<>();

  /** For each stage, the nested paths that it computes inside a field that a later match reads. */
  private final List<List<List<String>>> matchedInside = new ArrayList<>();

  /** The stages that compute inside an object which a later {@code $expr} takes whole. */
  private final Set<Integer> alwaysInDoubt = new HashSet<>();

  private int lastMatch = -1;

  Reordering(List<BsonDocument> specs, List<Stage> stages) {
    for (int i = 0; i < specs.size(); i++) {
      overtakers.add(new ArrayList<>());
      matchedInside.add(new ArrayList<>());
      if (specs.get(i).containsKey("$match")) {
        addMatch(specs.subList(0, i), specs.get(i).getDocument("$match"), stages.get(i));
      }
    }
  }

  /** Computing inside an array reshapes its elements, so a match before it would see other ones. */
  public void entering(int stage, Scope scope) {
    if (alwaysInDoubt.contains(stage)) {
      scope.orderMatters().set(true);
    }
    for (List<String> path : matchedInside.get(stage)) {
      BsonValue value = scope.root();
      for (int step = 0; step < path.size() - 1 && value.isDocument(); step++) {
        value = value.asDocument().get(path.get(step), Types.MISSING);
      }
      if (value.isArray()) {
        scope.orderMatters().set(true);
      }
    }
  }

  /** A later {@code $expr} might have failed on a document before this stage dropped it. */
  public void dropped(int stage, Scope scope) {
    try {
      overtakers.get(stage).forEach(match -> match.run(scope, kept -> {}));
    } catch (EvaluationFailure | NeedsServer e) {
      scope.orderMatters().set(true);
    }
  }

  /** A later match might have dropped a document before this stage failed on it. */
  public void failed(int stage, Scope scope) {
    if (stage < lastMatch) {
      scope.orderMatters().set(true);
    }
  }

  private void addMatch(List<BsonDocument> earlier, BsonDocument query, Stage match) {
    Set<String> reads =
        Stream.concat(Query.fields(query), paths(query).map(path -> path.get(0))).collect(toSet());
    lastMatch = earlier.size();
    boolean canOvertake = reads.contains("$expr");
    for (int i = earlier.size() - 1; i >= 0; i--) {
      String name = earlier.get(i).getFirstKey();
      canOvertake &= !name.startsWith("$replace");
      if (PROJECTIONS.contains(name)) {
        for (List<String> path :
            Projections.computedPaths(earlier.get(i).getDocument(name), name.equals("$project"))) {
          canOvertake &= !reads.contains(path.get(0));
          if (path.size() > 1 && reads.contains(path.get(0))) {
            matchedInside.get(i).add(path);
          }
          if (paths(query)
              .anyMatch(
                  read -> read.size() < path.size() && read.equals(path.subList(0, read.size())))) {
            alwaysInDoubt.add(i);
          }
        }
      }
      if (canOvertake) {
        overtakers.get(i).add(match);
      }
    }
  }

  /** The paths anywhere in a value. */
  private static Stream<List<String>> paths(BsonValue spec) {
    if (spec.isString()) {
      String text = Types.text(spec).replaceFirst("^\\$\\$(ROOT|CURRENT)\\.", "\\$");
      return text.startsWith("$") ? Stream.of(FieldPaths.steps(text.substring(1))) : Stream.empty();
    }
    if (spec.isArray()) {
      return spec.asArray().stream().flatMap(Reordering::paths);
    }
    return spec.isDocument()
        ? spec.asDocument().values().stream().flatMap(Reordering::paths)
        : Stream.empty();
  }
}
