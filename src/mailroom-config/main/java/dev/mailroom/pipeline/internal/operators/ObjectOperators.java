package dev.mailroom.pipeline.internal.operators;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.EvaluationFailure;
import dev.mailroom.pipeline.internal.Expression;
import dev.mailroom.pipeline.internal.NeedsServer;
import dev.mailroom.pipeline.internal.Types;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** The operators on objects, and those that convert between objects and arrays. */
final class ObjectOperators {
  private ObjectOperators() {}

  static void addTo(Operators table) {
    SummaryOperators.add(table, "$mergeObjects", ObjectOperators::merge);
    table.unaryOrNull("$objectToArray", ObjectOperators::toArray);
    table.unaryOrNull("$arrayToObject", ObjectOperators::toObject);
    table.add("$getField", ObjectOperators::getField);
  }

  private static BsonValue merge(List<BsonValue> values) {
    BsonDocument merged = new BsonDocument();
    values.stream().filter(one -> !Types.isNullish(one)).map(Types::object).forEach(merged::putAll);
    return merged;
  }

  private static BsonValue toArray(BsonValue object) {
    BsonArray pairs = new BsonArray();
    BsonDocument fields = Types.object(object);
    fields.forEach((k, v) -> pairs.add(new BsonDocument("k", new BsonString(k)).append("v", v)));
    return pairs;
  }

  private static BsonValue toObject(BsonValue value) {
    BsonArray pairs = Types.array(value);
    BsonDocument object = new BsonDocument();
    for (BsonValue pair : pairs) {
      List<BsonValue> parts =
          pairs.get(0).isArray()
              ? Types.array(pair)
              : List.of(Types.field(Types.object(pair), "k"), Types.field(pair, "v"));
      int size = pair.isArray() ? parts.size() : pair.asDocument().size();
      if (size != 2 || Types.isMissing(parts.get(1)) || Types.text(parts.get(0)).contains("\0")) {
        throw new EvaluationFailure("needs pairs that are all [key, value] or all {k, v}");
      }
      object.put(Types.text(parts.get(0)), parts.get(1));
    }
    return object;
  }

  private static Expression getField(OperatorCall call) {
    boolean full = call.spec().isDocument() && !Compiler.isOperator(call.spec().asDocument());
    Expression field = full ? call.keys("field", "input").get("field") : call.compile(call.spec());
    Expression input = call.compile(full ? call.raw("input") : new BsonString("$$ROOT"));
    if (field instanceof Expression.Constant constant && !constant.value().isString()) {
      throw new NeedsServer("$getField with a name that is no string");
    }
    return scope -> {
      String name = Types.text(field.evaluate(scope));
      BsonValue object = input.evaluate(scope);
      return Types.isNullish(object) ? object : Types.field(object, name);
    };
  }
}
