package dev.mailroom.pipeline;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * How a MongoDB version differs from 8.0, which the JVM follows. A route must not get one answer
 * from the JVM and another from its server, so whatever could differ is left to the server.
 */
public enum ServerVersion {
  /** It differs even in how it sets fields. */
  BEFORE_7_0,
  BEFORE_8_0,
  V8_0,
  /** It has results for values on which 8.0 fails, such as $toString of an object. */
  AFTER_8_0;

  /** What in these stages could have another result here, if anything. */
  Optional<String> difference(List<BsonDocument> stages) {
    if (this == BEFORE_7_0) {
      return stages.stream().findFirst().map(BsonDocument::getFirstKey);
    }
    return stages.stream().flatMap(this::differences).findFirst();
  }

  private Stream<String> differences(BsonValue value) {
    if (value instanceof BsonArray array) {
      return array.stream().flatMap(this::differences);
    }
    return value instanceof BsonDocument document
        ? document.entrySet().stream()
            .flatMap(
                field ->
                    differs(field.getKey(), field.getValue())
                        ? Stream.of(field.getKey())
                        : differences(field.getValue()))
        : Stream.empty();
  }

  private boolean differs(String operator, BsonValue operand) {
    BsonDocument keys = operand.isDocument() ? operand.asDocument() : new BsonDocument();
    return switch (operator) {
      case "$mod" -> this == BEFORE_8_0;
      case "$dateToString" ->
          this == BEFORE_8_0 && keys.containsKey("timezone") && !keys.containsKey("format");
      case "$getField" -> this == BEFORE_8_0 && !isPlainName(keys.get("field", operand));
      case "$convert" ->
          this == AFTER_8_0
              && keys.containsKey("onError")
              && Types.named(keys.get("to", Types.NULL)).equals(Optional.of(BsonType.STRING));
      default -> false;
    };
  }

  private static boolean isPlainName(BsonValue name) {
    return name instanceof BsonString text
        ? !text.getValue().startsWith("$")
        : name.isDocument() && name.asDocument().containsKey("$literal");
  }
}
