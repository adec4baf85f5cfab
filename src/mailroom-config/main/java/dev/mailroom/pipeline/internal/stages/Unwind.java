package dev.mailroom.pipeline.internal.stages;

import dev.mailroom.pipeline.internal.Compiler;
import dev.mailroom.pipeline.internal.Scope;
import dev.mailroom.pipeline.internal.Types;
import dev.mailroom.pipeline.internal.operators.OperatorCall;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.InvalidPipeline;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;

/** The stage {@code $unwind}. Its path does not descend into arrays. */
record Unwind(List<String> path, Optional<List<String>> indexPath, boolean preserve)
    implements Stage {
  static Unwind compile(BsonValue spec) {
    BsonValue full = spec.isString() ? new BsonDocument("path", spec) : spec;
    OperatorCall call = new OperatorCall("$unwind", full, Compiler.TOP);
    BsonValue path =
        call.keys("path", "includeArrayIndex", "preserveNullAndEmptyArrays").raw("path");
    BsonValue index = Types.field(full, "includeArrayIndex");
    BsonValue preserve = full.asDocument().get("preserveNullAndEmptyArrays", BsonBoolean.FALSE);
    if (!path.isString()
        || !Types.text(path).startsWith("$")
        || !preserve.isBoolean()
        || (!index.isString() && !Types.isMissing(index))) {
      throw new InvalidPipeline(
          "$unwind takes a path that starts with $, a name for the index, and true or false");
    }
    return new Unwind(
        Compiler.steps(Types.text(path).substring(1)),
        Optional.of(index).filter(BsonValue::isString).map(Types::text).map(Compiler::steps),
        preserve.asBoolean().getValue());
  }

  @Override
  public void run(Scope scope, Consumer<BsonDocument> next) {
    BsonValue value =
        Objects.requireNonNullElse(FieldPaths.inDocuments(scope.root(), path), Types.MISSING);
    if (!(value instanceof BsonArray array)) {
      if (preserve || !Types.isNullish(value)) {
        next.accept(withIndex(scope.root(), Types.NULL));
      }
    } else if (array.isEmpty() && preserve) {
      next.accept(withIndex(with(scope.root(), path, Types.MISSING), Types.NULL));
    } else {
      for (int i = 0; i < array.size(); i++) {
        next.accept(withIndex(with(scope.root(), path, array.get(i)), new BsonInt64(i)));
      }
    }
  }

  private BsonDocument withIndex(BsonDocument result, BsonValue index) {
    return indexPath.map(steps -> with(result, steps, index)).orElse(result);
  }

  /** Returns a copy with a value at a path. It copies or creates the documents along the path. */
  private static BsonDocument with(BsonDocument document, List<String> path, BsonValue value) {
    BsonDocument copy = Values.copyOf(document);
    FieldPaths.put(copy, path, Types.isMissing(value) ? null : value);
    return copy;
  }
}
