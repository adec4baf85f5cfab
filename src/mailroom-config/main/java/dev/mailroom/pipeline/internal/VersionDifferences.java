package dev.mailroom.pipeline.internal;

import dev.mailroom.store.spi.ServerVersion;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;

/** Finds the operators for which a MongoDB version could give other results than the JVM. */
record VersionDifferences(ServerVersion version) {
  /** Returns the first stage or operator whose result could differ on this version. */
  Optional<String> first(List<BsonDocument> stages) {
    if (version == ServerVersion.BEFORE_7_0) {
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
      case "$mod" -> version == ServerVersion.BEFORE_8_0;
      case "$dateToString" ->
          version == ServerVersion.BEFORE_8_0
              && keys.containsKey("timezone")
              && !keys.containsKey("format");
      case "$getField" ->
          version == ServerVersion.BEFORE_8_0 && !isPlainName(keys.get("field", operand));
      case "$convert" ->
          version == ServerVersion.AFTER_8_0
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
