package dev.mailroom.dynamodb.internal;

import dev.mailroom.spi.Notes;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** The store's notes in DynamoDB, one item each. */
public record DynamoNotes(Table table) implements Notes {
  private static final String KIND = "note";
  private static final String TEXT = "text";

  @Override
  public Optional<String> get(String key) {
    return table.getText(Table.keyOf(KIND, key), TEXT);
  }

  @Override
  public boolean replace(
      String key, @Nullable String expected, String text, @Nullable Duration lifetime) {
    Map<String, AttributeValue> item =
        Table.join(
            Table.join(Table.keyOf(KIND, key), Map.of(TEXT, AttributeValue.fromS(text))),
            lifetime == null ? Map.of() : Table.expiring(lifetime));
    Map<String, String> names = Map.of("#t", TEXT);
    return expected == null
        ? table.putIf(item, "attribute_not_exists(#t)", names, Map.of())
        : table.putIf(item, "#t = :t", names, Map.of(":t", AttributeValue.fromS(expected)));
  }

  @Override
  public void remove(String key) {
    table.runOrOutage(() -> table.remove(Table.keyOf(KIND, key)));
  }
}
