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
 * MongoDB moves a {@code $match} ahead of the stages that it does not depend on. This class detects
 * the documents for which that could change the result.
 */
public final class Reordering {
  private static final Set<String> PROJECTIONS = Set.of("$project", "$set", "$addFields");

  /** For each stage, the later matches with a {@code $expr} that could be moved ahead of it. */
  private final List<List<Stage>> movableMatches = new ArrayList<>();

  /** For each stage, the nested paths that it computes inside a field that a later match reads. */
  private final List<List<List<String>>> matchedInside = new ArrayList<>();

  /** The stages that compute a field inside an object that a later {@code $expr} reads whole. */
  private final Set<Integer> alwaysOrderDependent = new HashSet<>();

  private int lastMatch = -1;

  Reordering(List<BsonDocument> specs, List<Stage> stages) {
    for (int i = 0; i < specs.size(); i++) {
      movableMatches.add(new ArrayList<>());
      matchedInside.add(new ArrayList<>());
      if (specs.get(i).containsKey("$match")) {
        addMatch(specs.subList(0, i), specs.get(i).getDocument("$match"), stages.get(i));
      }
    }
  }

  /** Computing a field inside an array changes its elements, so a moved match would see others. */
  public void entering(int stage, Scope scope) {
    if (alwaysOrderDependent.contains(stage)) {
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

  /** A later {@code $expr}, if moved ahead, might fail on the document that this stage dropped. */
  public void dropped(int stage, Scope scope) {
    try {
      movableMatches.get(stage).forEach(match -> match.run(scope, kept -> {}));
    } catch (EvaluationFailure | NeedsServer e) {
      scope.orderMatters().set(true);
    }
  }

  /** A later match, if moved ahead, might drop the document on which this stage failed. */
  public void failed(int stage, Scope scope) {
    if (stage < lastMatch) {
      scope.orderMatters().set(true);
    }
  }

  private void addMatch(List<BsonDocument> earlier, BsonDocument query, Stage match) {
    Set<String> reads =
        Stream.concat(Query.fields(query), paths(query).map(path -> path.get(0))).collect(toSet());
    lastMatch = earlier.size();
    boolean canMove = reads.contains("$expr");
    for (int i = earlier.size() - 1; i >= 0; i--) {
      String name = earlier.get(i).getFirstKey();
      canMove &= !name.startsWith("$replace");
      if (PROJECTIONS.contains(name)) {
        BsonDocument spec = earlier.get(i).getDocument(name);
        for (List<String> path : Projections.computedPaths(spec, name.equals("$project"))) {
          canMove &= !reads.contains(path.get(0));
          if (path.size() > 1 && reads.contains(path.get(0))) {
            matchedInside.get(i).add(path);
          }
          if (paths(query)
              .anyMatch(
                  read -> read.size() < path.size() && read.equals(path.subList(0, read.size())))) {
            alwaysOrderDependent.add(i);
          }
        }
      }
      if (canMove) {
        movableMatches.get(i).add(match);
      }
    }
  }

  /** Returns the field paths that appear anywhere in a value. */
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
