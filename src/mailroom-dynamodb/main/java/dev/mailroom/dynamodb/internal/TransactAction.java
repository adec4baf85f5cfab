package dev.mailroom.dynamodb.internal;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.ConditionCheck;
import software.amazon.awssdk.services.dynamodb.model.Delete;
import software.amazon.awssdk.services.dynamodb.model.Put;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;
import software.amazon.awssdk.services.dynamodb.model.Update;

/** Builds one conditional action on one item. All names and values are passed as placeholders. */
final class TransactAction {
  private final String table;
  private final Map<String, AttributeValue> key;
  private final Map<String, String> names = new HashMap<>();
  private final Map<String, AttributeValue> values = new HashMap<>();
  private final List<String> conditions = new ArrayList<>();

  TransactAction(String table, Map<String, AttributeValue> key) {
    this.table = table;
    this.key = key;
  }

  TransactAction ifItemExists(boolean exists) {
    String keyAttribute = name(key.keySet().iterator().next());
    conditions.add((exists ? "attribute_exists(" : "attribute_not_exists(") + keyAttribute + ")");
    return this;
  }

  /** Requires the given value at a path. Null requires that the path has no value. */
  TransactAction ifHas(@Nullable AttributeValue expected, String... path) {
    String attribute = Stream.of(path).map(this::name).collect(joining("."));
    conditions.add(
        expected == null
            ? "attribute_not_exists(" + attribute + ")"
            : attribute + " = " + value(expected));
    return this;
  }

  TransactWriteItem put(Map<String, AttributeValue> attributes) {
    Put.Builder put =
        Put.builder()
            .tableName(table)
            .item(Table.join(attributes, key))
            .conditionExpression(condition())
            .expressionAttributeNames(names)
            .expressionAttributeValues(valuesOrNone());
    return TransactWriteItem.builder().put(put.build()).build();
  }

  TransactWriteItem update(Map<String, AttributeValue> set, Set<String> remove) {
    StringJoiner sets = new StringJoiner(",", "SET ", "");
    set.forEach((attribute, value) -> sets.add(name(attribute) + "=" + value(value)));
    String removals = remove.stream().map(this::name).collect(joining(",", " REMOVE ", ""));
    Update.Builder update =
        Update.builder()
            .tableName(table)
            .key(key)
            .updateExpression(sets + (remove.isEmpty() ? "" : removals))
            .conditionExpression(condition())
            .expressionAttributeNames(names)
            .expressionAttributeValues(values);
    return TransactWriteItem.builder().update(update.build()).build();
  }

  TransactWriteItem delete() {
    Delete.Builder delete =
        Delete.builder()
            .tableName(table)
            .key(key)
            .conditionExpression(condition())
            .expressionAttributeNames(names)
            .expressionAttributeValues(valuesOrNone());
    return TransactWriteItem.builder().delete(delete.build()).build();
  }

  TransactWriteItem check() {
    ConditionCheck.Builder check =
        ConditionCheck.builder()
            .tableName(table)
            .key(key)
            .conditionExpression(condition())
            .expressionAttributeNames(names)
            .expressionAttributeValues(valuesOrNone());
    return TransactWriteItem.builder().conditionCheck(check.build()).build();
  }

  private String condition() {
    return String.join(" AND ", conditions);
  }

  /** DynamoDB refuses an empty map. */
  private @Nullable Map<String, AttributeValue> valuesOrNone() {
    return values.isEmpty() ? null : values;
  }

  private String name(String name) {
    String placeholder = "#n" + names.size();
    names.put(placeholder, name);
    return placeholder;
  }

  private String value(AttributeValue value) {
    String placeholder = ":v" + values.size();
    values.put(placeholder, value);
    return placeholder;
  }
}
