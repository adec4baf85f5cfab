package dev.mailroom.pipeline.internal.stages;

import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.pipeline.internal.WorkBudget;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The paths of a projection, as a tree that can include, set or exclude them in a document. */
final class ProjectionTree {
  /** The fields at this level that are included or excluded whole. */
  private final Set<String> listed = new HashSet<>();

  private final Map<String, Expression> computed = new HashMap<>();
  private final Map<String, ProjectionTree> children = new HashMap<>();

  /** The computed fields and the children that contain one, in the order of the stage. */
  private final Set<String> computing = new LinkedHashSet<>();

  /** Adds a path to include or exclude or, if there is an expression, a path to compute. */
  void add(List<String> path, @Nullable Expression expression) {
    ProjectionTree node = this;
    for (int i = 0; i < path.size(); i++) {
      String name = path.get(i);
      boolean last = i == path.size() - 1;
      if (node.listed.contains(name)
          || node.computed.containsKey(name)
          || (last && node.children.containsKey(name))) {
        throw new InvalidPipeline(
            "the path \"" + String.join(".", path) + "\" overlaps another in the same stage");
      }
      if (expression != null) {
        node.computing.add(name);
      }
      if (!last) {
        node = node.children.computeIfAbsent(name, unused -> new ProjectionTree());
      } else if (expression == null) {
        node.listed.add(name);
      } else {
        node.computed.put(name, expression);
      }
    }
  }

  boolean names(String field) {
    return listed.contains(field) || computed.containsKey(field) || children.containsKey(field);
  }

  /** Keeps only the listed paths, and adds the computed ones. */
  BsonDocument include(BsonDocument document, Scope scope) {
    BsonDocument result = new BsonDocument();
    document.forEach(
        (name, value) -> {
          ProjectionTree child = children.get(name);
          if (listed.contains(name)) {
            Types.setField(result, name, value);
          } else if (child != null) {
            Types.setField(result, name, child.includeIn(value, scope));
          }
        });
    for (String name : computing) {
      if (computed.containsKey(name) || !result.containsKey(name)) {
        Types.setField(result, name, compute(name, Types.MISSING, scope));
      }
    }
    return result;
  }

  private BsonValue includeIn(BsonValue value, Scope scope) {
    if (value.isDocument()) {
      return include(value.asDocument(), scope);
    }
    if (!value.isArray()) {
      return computing.isEmpty() ? Types.MISSING : set(new BsonDocument(), scope);
    }
    return mapElements(value.asArray(), element -> includeIn(element, scope), scope);
  }

  /** Adds the computed paths. */
  BsonDocument set(BsonDocument document, Scope scope) {
    BsonDocument result = Values.copyOf(document);
    for (String name : computing) {
      Types.setField(result, name, compute(name, Types.field(document, name), scope));
    }
    return result;
  }

  private BsonValue compute(String name, BsonValue old, Scope scope) {
    Expression expression = computed.get(name);
    return expression == null
        ? Objects.requireNonNull(children.get(name)).setIn(old, scope)
        : expression.evaluate(scope);
  }

  private BsonValue setIn(BsonValue value, Scope scope) {
    if (value.isArray()) {
      return mapElements(value.asArray(), element -> setIn(element, scope), scope);
    }
    return set(value.isDocument() ? value.asDocument() : new BsonDocument(), scope);
  }

  /** Maps an array, and measures it as it grows, since a field in every element can be huge. */
  private BsonArray mapElements(BsonArray array, UnaryOperator<BsonValue> change, Scope scope) {
    BsonArray result = new BsonArray();
    WorkBudget.Tally size = scope.budget().tally();
    for (BsonValue element : array) {
      BsonValue changed = change.apply(element);
      if (!Types.isMissing(changed)) {
        if (!computing.isEmpty()) {
          size.add(changed);
        }
        result.add(changed);
      }
    }
    return result;
  }

  /** Removes the listed paths. */
  BsonDocument exclude(BsonDocument document) {
    BsonDocument result = Values.copyOf(document);
    document.forEach(
        (name, value) -> {
          ProjectionTree child = children.get(name);
          if (listed.contains(name) || child != null) {
            Types.setField(result, name, child == null ? Types.MISSING : child.excludeIn(value));
          }
        });
    return result;
  }

  private BsonValue excludeIn(BsonValue value) {
    if (value.isArray()) {
      return new BsonArray(value.asArray().stream().map(this::excludeIn).toList());
    }
    return value.isDocument() ? exclude(value.asDocument()) : value;
  }
}
