package dev.mailroom.dynamodb.internal;

import dev.mailroom.spi.Notes;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.ConditionalCheckFailedException;

/** The store's notes in DynamoDB, one item each. */
public record DynamoNotes(Table table) implements Notes {
  private static final String KIND = "note";
  private static final String TEXT = "text";

  @Override
  public Optional<String> get(String key) {
    return Optional.ofNullable(
            table.orOutage(() -> table.get(table.name, Table.own(KIND, key))).get(TEXT))
        .map(AttributeValue::s);
  }

  @Override
  public boolean replace(
      String key, @Nullable String expected, String text, @Nullable Duration lifetime) {
    Map<String, AttributeValue> item =
        Table.join(
            Table.join(Table.own(KIND, key), Map.of(TEXT, AttributeValue.fromS(text))),
            lifetime == null ? Map.of() : Table.expiring(lifetime));
    return table.orOutage(
        () -> {
          try {
            table.client.putItem(
                request ->
                    request
                        .tableName(table.name)
                        .item(item)
                        .conditionExpression(
                            expected == null ? "attribute_not_exists(#t)" : "#t = :t")
                        .expressionAttributeNames(Map.of("#t", TEXT))
                        .expressionAttributeValues(
                            expected == null ? null : Map.of(":t", AttributeValue.fromS(expected)))
                        .overrideConfiguration(Table.DEADLINE));
            return true;
          } catch (ConditionalCheckFailedException changedMeanwhile) {
            return false;
          }
        });
  }

  @Override
  public void remove(String key) {
    table.runOrOutage(() -> ChunkedItems.remove(table, Table.partition(KIND, key), KIND, 0));
  }
}
