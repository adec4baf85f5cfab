package dev.mailroom.pipeline;

import dev.mailroom.bson.Values;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** An aggregation expression made of paths and literals. */
@FunctionalInterface
interface Expression {
  /** The value, or null where MongoDB's is missing. */
  @Nullable BsonValue evaluate(BsonDocument root);

  static Expression compile(BsonValue spec) {
    if (spec.isString() && spec.asString().getValue().startsWith("$")) {
      return path(spec.asString().getValue());
    }
    if (spec.isArray()) {
      return array(spec.asArray().stream().map(Expression::compile).toList());
    }
    if (!spec.isDocument()) {
      return root -> spec;
    }
    return isOperator(spec.asDocument()) ? operator(spec.asDocument()) : object(spec.asDocument());
  }

  static boolean isOperator(BsonDocument spec) {
    return !spec.isEmpty() && spec.getFirstKey().startsWith("$");
  }

  /** The steps of a field path. */
  static List<String> steps(String path) {
    List<String> steps = Values.steps(path);
    for (String step : steps) {
      if (step.isEmpty()) {
        throw new InvalidPipeline("the path \"" + path + "\" has an empty step");
      }
      if (step.startsWith("$") || step.contains("\0") || steps.size() > 100) {
        throw new NeedsServer("the path \"" + path + "\"");
      }
    }
    return steps;
  }

  private static Expression operator(BsonDocument spec) {
    BsonValue literal = spec.get("$literal");
    if (literal == null || spec.size() > 1) {
      throw new NeedsServer(spec.getFirstKey());
    }
    return root -> literal;
  }

  private static Expression array(List<Expression> elements) {
    return root -> {
      BsonArray array = new BsonArray(elements.size());
      for (Expression element : elements) {
        BsonValue value = element.evaluate(root);
        array.add(value == null ? BsonNull.VALUE : value);
      }
      return array;
    };
  }

  private static Expression object(BsonDocument spec) {
    Map<String, Expression> fields = new LinkedHashMap<>();
    spec.forEach(
        (name, value) -> {
          if (steps(name).size() > 1) {
            throw new InvalidPipeline(
                "the key \"" + name + "\" cannot have a dot inside an expression");
          }
          fields.put(name, compile(value));
        });
    return root -> {
      BsonDocument object = new BsonDocument();
      fields.forEach(
          (name, field) -> {
            BsonValue value = field.evaluate(root);
            if (value != null) {
              object.put(name, value);
            }
          });
      return object;
    };
  }

  private static Expression path(String text) {
    if (text.startsWith("$$")) {
      throw new NeedsServer(Values.steps(text).get(0));
    }
    List<String> steps = steps(text.substring(1));
    return root -> follow(root, steps, 0);
  }

  /** A path through an array gives the array of what it finds in the documents there. */
  private static @Nullable BsonValue follow(BsonDocument document, List<String> steps, int step) {
    BsonValue value = document.get(steps.get(step));
    if (value == null || step == steps.size() - 1) {
      return value;
    }
    if (value.isDocument()) {
      return follow(value.asDocument(), steps, step + 1);
    }
    if (!value.isArray()) {
      return null;
    }
    BsonArray found = new BsonArray();
    for (BsonValue element : value.asArray()) {
      BsonValue inner = element.isDocument() ? follow(element.asDocument(), steps, step + 1) : null;
      if (inner != null) {
        found.add(inner);
      }
    }
    return found;
  }
}
