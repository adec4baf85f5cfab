package dev.mailroom.pipeline;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The tree of paths that a projection names, and the three things it can do with a document. */
final class Shape {
  /** The fields here that are included or excluded as they are. */
  private final Set<String> listed = new HashSet<>();

  private final Map<String, Expression> computed = new HashMap<>();
  private final Map<String, Shape> children = new HashMap<>();

  /** The computed fields, and the children that lead to some, in the order of the stage. */
  private final Set<String> computing = new LinkedHashSet<>();

  /** Adds a path to list, or with an expression one to compute. */
  void add(List<String> path, @Nullable Expression expression) {
    Shape shape = this;
    for (int i = 0; i < path.size(); i++) {
      String name = path.get(i);
      boolean last = i == path.size() - 1;
      if (shape.listed.contains(name)
          || shape.computed.containsKey(name)
          || (last && shape.children.containsKey(name))) {
        throw new InvalidPipeline(
            "the path \"" + String.join(".", path) + "\" overlaps another in the same stage");
      }
      if (expression != null) {
        shape.computing.add(name);
      }
      if (!last) {
        shape = shape.children.computeIfAbsent(name, unused -> new Shape());
      } else if (expression == null) {
        shape.listed.add(name);
      } else {
        shape.computed.put(name, expression);
      }
    }
  }

  boolean names(String field) {
    return listed.contains(field) || computed.containsKey(field) || children.containsKey(field);
  }

  /** Keeps the listed paths alone, and adds the computed ones. */
  BsonDocument include(BsonDocument document, BsonDocument root) {
    BsonDocument result = new BsonDocument();
    document.forEach(
        (name, value) -> {
          Shape child = children.get(name);
          if (listed.contains(name)) {
            result.put(name, value);
          } else if (child != null) {
            put(result, name, child.includeIn(value, root));
          }
        });
    for (String name : computing) {
      if (computed.containsKey(name) || !result.containsKey(name)) {
        put(result, name, compute(name, null, root));
      }
    }
    return result;
  }

  private @Nullable BsonValue includeIn(BsonValue value, BsonDocument root) {
    if (value.isDocument()) {
      return include(value.asDocument(), root);
    }
    if (!value.isArray()) {
      return computing.isEmpty() ? null : set(new BsonDocument(), root);
    }
    BsonArray result = new BsonArray();
    for (BsonValue element : value.asArray()) {
      BsonValue kept = includeIn(element, root);
      if (kept != null) {
        result.add(kept);
      }
    }
    return result;
  }

  /** Adds the computed paths. */
  BsonDocument set(BsonDocument document, BsonDocument root) {
    BsonDocument result = new BsonDocument();
    result.putAll(document);
    computing.forEach(name -> put(result, name, compute(name, document.get(name), root)));
    return result;
  }

  private @Nullable BsonValue compute(String name, @Nullable BsonValue old, BsonDocument root) {
    Expression expression = computed.get(name);
    Shape child = children.get(name);
    if (expression != null) {
      return expression.evaluate(root);
    }
    return child == null ? old : child.setIn(old, root);
  }

  private BsonValue setIn(@Nullable BsonValue value, BsonDocument root) {
    if (value != null && value.isArray()) {
      return new BsonArray(value.asArray().stream().map(element -> setIn(element, root)).toList());
    }
    return set(value != null && value.isDocument() ? value.asDocument() : new BsonDocument(), root);
  }

  /** Removes the listed paths. */
  BsonDocument exclude(BsonDocument document) {
    BsonDocument result = new BsonDocument();
    document.forEach(
        (name, value) -> {
          Shape child = children.get(name);
          if (!listed.contains(name)) {
            result.put(name, child == null ? value : child.excludeIn(value));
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

  private static void put(BsonDocument document, String name, @Nullable BsonValue value) {
    if (value == null) {
      document.remove(name);
    } else {
      document.put(name, value);
    }
  }
}
