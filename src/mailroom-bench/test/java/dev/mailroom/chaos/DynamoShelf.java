package dev.mailroom.chaos;

import dev.mailroom.testing.TestAws;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.bson.RawBsonDocument;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** A trial's table on DynamoDB. Its address is its name. */
record DynamoShelf(String address) implements Shelf {
  /** Unlike DynamoDB, moto keeps this count up to date. */
  @Override
  public long progress() {
    return TestAws.DYNAMODB.describeTable(table -> table.tableName(address)).table().itemCount();
  }

  @Override
  public Counts counts() {
    List<Map<String, AttributeValue>> items = TestAws.items(address, "mailroom_");
    return new Counts(count(items, "mark"), count(items, "outbox"), count(items, "timer"));
  }

  private static long count(List<Map<String, AttributeValue>> items, String kind) {
    String prefix = "mailroom_" + kind + "#";
    return items.stream().filter(item -> item.get("_pk").s().startsWith(prefix)).count();
  }

  @Override
  public List<Map<String, Long>> documents(String target) {
    return TestAws.items(address, target + "#").stream().map(DynamoShelf::numbersOf).toList();
  }

  private static Map<String, Long> numbersOf(Map<String, AttributeValue> item) {
    Map<String, Long> numbers = new HashMap<>();
    numbers.put("_id", Long.parseLong(item.get("_pk").s().replaceFirst(".*#", "")));
    item.forEach(
        (name, value) -> {
          if (value.n() != null) {
            numbers.put(name, Long.parseLong(value.n()));
          }
        });
    return numbers;
  }

  @Override
  public List<Document> failed() {
    return TestAws.items(address, "mailroom_failed#").stream()
        .map(
            item ->
                item.containsKey("body")
                    ? item.get("body").s()
                    : new RawBsonDocument(item.get("document").b().asByteArray()).toJson())
        .map(body -> Shelf.bodyOf(new Document("body", body)))
        .toList();
  }
}
