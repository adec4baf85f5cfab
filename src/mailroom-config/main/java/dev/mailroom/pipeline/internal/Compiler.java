package dev.mailroom.pipeline.internal;

import dev.mailroom.Reject;
import dev.mailroom.pipeline.internal.Expression.Constant;
import dev.mailroom.pipeline.internal.operators.OperatorCall;
import dev.mailroom.pipeline.internal.operators.Operators;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Compiles expressions. {@code variables} names the variables in scope, innermost first. */
public record Compiler(List<String> variables) {
  public static final Compiler TOP = new Compiler(List.of());

  private static final Pattern VARIABLE = Pattern.compile("[a-z]\\w*");

  public Expression compile(BsonValue spec) {
    if (spec.isString() && spec.asString().getValue().startsWith("$")) {
      return path(spec.asString().getValue());
    }
    if (spec.isArray()) {
      return array(spec.asArray().stream().map(this::compile).toList());
    }
    if (!spec.isDocument()) {
      return new Constant(Types.checkKnown(spec));
    }
    return isOperator(spec.asDocument()) ? operator(spec.asDocument()) : object(spec.asDocument());
  }

  /** Returns a compiler that has this variable in scope too. */
  public Compiler with(String variable) {
    if (!VARIABLE.matcher(variable).matches()) {
      throw new NeedsServer("the variable name \"" + variable + "\"");
    }
    return new Compiler(Stream.concat(Stream.of(variable), variables.stream()).toList());
  }

  public static boolean isOperator(BsonDocument spec) {
    return !spec.isEmpty() && spec.getFirstKey().startsWith("$");
  }

  /** Splits a field path at its dots, and checks each step. */
  public static List<String> steps(String path) {
    List<String> steps = FieldPaths.steps(path);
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

  private Expression operator(BsonDocument spec) {
    String name = spec.getFirstKey();
    if (spec.size() > 1) {
      throw new InvalidPipeline(name + " must be the only key of its object");
    }
    OperatorCall call = new OperatorCall(name, spec.get(name, Types.MISSING), this);
    Expression body = Operators.compile(call);
    Expression named =
        scope -> {
          try {
            return body.evaluate(scope);
          } catch (EvaluationFailure e) {
            throw e.in(name);
          }
        };
    return folded(body instanceof Constant ? body : named, call.operands());
  }

  /** Folds constants now, as MongoDB does, even in a branch that is never taken. */
  private static Expression folded(Expression expression, Collection<Expression> operands) {
    if (!operands.stream().allMatch(Constant.class::isInstance)) {
      return expression;
    }
    try {
      return new Constant(expression.evaluate(new Scope(new BsonDocument(), new WorkBudget())));
    } catch (EvaluationFailure | Reject e) {
      throw new NeedsServer("a constant that fails (" + e.getMessage() + ")");
    }
  }

  private static Expression array(List<Expression> elements) {
    return folded(
        scope -> {
          BsonArray array = new BsonArray(elements.size());
          elements.forEach(element -> array.add(Types.orNull(element.evaluate(scope))));
          return array;
        },
        elements);
  }

  private Expression object(BsonDocument spec) {
    Map<String, Expression> fields = new LinkedHashMap<>();
    for (String name : spec.keySet()) {
      if (steps(name).size() > 1) {
        throw new InvalidPipeline(
            "the key \"" + name + "\" cannot have a dot inside an expression");
      }
      fields.put(name, compile(spec.get(name)));
    }
    return folded(
        scope -> {
          BsonDocument object = new BsonDocument();
          fields.forEach((name, field) -> Types.setField(object, name, field.evaluate(scope)));
          return object;
        },
        fields.values());
  }

  private Expression path(String text) {
    if (text.equals("$")) {
      throw new InvalidPipeline("\"$\" is not a path; write {$literal: \"$\"} for the sign");
    }
    if (!text.startsWith("$$")) {
      List<String> steps = steps(text.substring(1));
      return scope -> follow(scope.root(), steps, 0);
    }
    String[] parts = text.substring(2).split("\\.", 2);
    List<String> steps = parts.length == 1 ? List.of() : steps(parts[1]);
    int depth = variables.indexOf(parts[0]);
    if (depth >= 0) {
      return scope -> follow(scope.variable(depth), steps, 0);
    }
    if (VARIABLE.matcher(parts[0]).matches()) {
      throw new InvalidPipeline("the variable $$" + parts[0] + " is not defined here");
    }
    return switch (parts[0]) {
      case "ROOT", "CURRENT" -> scope -> follow(scope.root(), steps, 0);
      case "REMOVE" -> new Constant(Types.MISSING);
      default -> throw new NeedsServer("$$" + parts[0]);
    };
  }

  /** Follows a path. At an array, it returns an array of what it finds in each document. */
  private static BsonValue follow(BsonValue start, List<String> steps, int from) {
    BsonValue value = start;
    for (int step = from; step < steps.size(); step++) {
      if (value instanceof BsonArray array) {
        BsonArray found = new BsonArray();
        for (BsonValue element : array) {
          BsonValue inner = element.isDocument() ? follow(element, steps, step) : Types.MISSING;
          if (!Types.isMissing(inner)) {
            found.add(inner);
          }
        }
        return found;
      }
      value = Types.field(value, steps.get(step));
    }
    return value;
  }
}
