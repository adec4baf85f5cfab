package dev.mailroom.pipeline.internal.stages;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Compiles {@code $project}, {@code $set} and {@code $unset}. */
final class Projections {
  private static final List<String> ID = List.of("_id");

  /** One full path of the stage. For example, <code>{a: {b: 1}}</code> has the leaf a.b. */
  private record Leaf(List<String> path, BsonValue spec) {
    boolean isFlag() {
      return spec.isBoolean() || Values.isNumber(spec);
    }

    boolean isEmptyObject() {
      return spec.isDocument() && spec.asDocument().isEmpty();
    }

    boolean excludes() {
      return isFlag() && !Types.isTrue(spec);
    }

    /** Only {@code _id} may be excluded among inclusions, or the other way round. */
    boolean isIdFlag() {
      return isFlag() && path.equals(ID);
    }
  }

  private Projections() {}

  static Function<Scope, BsonDocument> project(BsonDocument spec) {
    List<Leaf> leaves = leaves(spec, List.of());
    if (leaves.isEmpty() || leaves.stream().anyMatch(Leaf::isEmptyObject)) {
      throw new InvalidPipeline(
          "$project cannot have an empty object; write {$literal: {}} for one");
    }
    Leaf first = leaves.stream().filter(leaf -> !leaf.isIdFlag()).findFirst().orElse(leaves.get(0));
    boolean excluding = first.excludes();
    ProjectionTree tree = new ProjectionTree();
    ProjectionTree all = new ProjectionTree();
    for (Leaf leaf : leaves) {
      all.add(leaf.path, null);
      if (leaf.excludes() == excluding) {
        tree.add(leaf.path, leaf.isFlag() ? null : Compiler.TOP.compile(leaf.spec));
      } else if (!leaf.isIdFlag()) {
        // An operator may be one of the few that MongoDB allows among exclusions.
        Compiler.TOP.compile(leaf.spec);
        throw new InvalidPipeline(
            "$project cannot both keep and remove fields, as at \"%s\"; remove them with $unset"
                .formatted(String.join(".", leaf.path)));
      }
    }
    if (excluding) {
      return scope -> tree.exclude(scope.root());
    }
    if (!all.names("_id")) {
      tree.add(ID, null);
    }
    return scope -> tree.include(scope.root(), scope);
  }

  static Function<Scope, BsonDocument> set(BsonDocument spec) {
    ProjectionTree tree = new ProjectionTree();
    List<Leaf> leaves = leaves(spec, List.of());
    try {
      leaves.forEach(leaf -> tree.add(leaf.path, Compiler.TOP.compile(leaf.spec)));
    } catch (InvalidPipeline e) {
      // MongoDB overlooks an overlap with an empty object.
      boolean hasEmptyObject = leaves.stream().anyMatch(Leaf::isEmptyObject);
      throw hasEmptyObject ? new NeedsServer("overlapping paths") : e;
    }
    return scope -> tree.set(scope.root(), scope);
  }

  /** Returns the paths that a stage computes. */
  static List<List<String>> computedPaths(BsonDocument spec, boolean isProject) {
    return leaves(spec, List.of()).stream()
        .filter(leaf -> !(isProject && leaf.isFlag()))
        .map(Leaf::path)
        .toList();
  }

  static Function<Scope, BsonDocument> unset(BsonValue spec) {
    List<BsonValue> paths = spec.isArray() ? spec.asArray() : List.of(spec);
    if (paths.isEmpty() || !paths.stream().allMatch(BsonValue::isString)) {
      throw new InvalidPipeline("$unset takes a path or a list of paths");
    }
    ProjectionTree tree = new ProjectionTree();
    paths.forEach(path -> tree.add(Compiler.steps(path.asString().getValue()), null));
    return scope -> tree.exclude(scope.root());
  }

  private static List<Leaf> leaves(BsonDocument spec, List<String> prefix) {
    List<Leaf> leaves = new ArrayList<>();
    for (String name : spec.keySet()) {
      BsonValue value = spec.get(name, Types.MISSING);
      List<String> path = new ArrayList<>(prefix);
      path.addAll(Compiler.steps(name));
      if (!prefix.isEmpty() && name.contains(".")) {
        throw new NeedsServer("the nested key \"" + name + "\"");
      }
      if (value instanceof BsonDocument inner && !inner.isEmpty() && !Compiler.isOperator(inner)) {
        leaves.addAll(leaves(inner, path));
      } else {
        leaves.add(new Leaf(path, value));
      }
    }
    return leaves;
  }
}
