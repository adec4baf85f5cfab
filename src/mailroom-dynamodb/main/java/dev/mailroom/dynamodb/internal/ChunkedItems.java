package dev.mailroom.dynamodb.internal;

import dev.mailroom.store.internal.bson.Storable;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.ConditionalCheckFailedException;
import software.amazon.awssdk.services.dynamodb.model.Delete;
import software.amazon.awssdk.services.dynamodb.model.QueryResponse;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;

/**
 * Stores a document that may exceed DynamoDB's item size. A small document is one item. A large one
 * is a head item, with the short fields and a count of parts, followed by its BSON in part items.
 */
final class ChunkedItems {
  private static final String COUNT = "parts";
  private static final String DATA = "data";
  private static final int PART_BYTES = 256 * 1024;
  private static final int SHORT_BYTES = 2048;

  private ChunkedItems() {}

  /** Returns the items to write. The extra attributes go on the head item. */
  static List<Map<String, AttributeValue>> split(
      String partition, String sort, BsonDocument document, Map<String, AttributeValue> extra) {
    Map<String, AttributeValue> head = Attributes.toItem(document);
    List<Map<String, AttributeValue>> items = new ArrayList<>();
    if (Attributes.bytes(head) > PART_BYTES) {
      ByteBuffer bytes = Storable.encode(document).getByteBuffer().asNIO();
      while (bytes.hasRemaining()) {
        byte[] part = new byte[Math.min(PART_BYTES, bytes.remaining())];
        bytes.get(part);
        AttributeValue data = AttributeValue.fromB(SdkBytes.fromByteArrayUnsafe(part));
        items.add(
            Table.join(Table.key(partition, partKey(sort, items.size())), Map.of(DATA, data)));
      }
      head.values().removeIf(value -> Attributes.bytes(value) > SHORT_BYTES);
      head.put(COUNT, AttributeValue.fromN("" + items.size()));
    }
    items.add(0, Table.join(Table.join(head, extra), Table.key(partition, sort)));
    return items;
  }

  /** Returns an upper bound on the parts that {@link #split} makes of a document of this size. */
  static int mostParts(BsonDocument document) {
    int fullParts = (Storable.size(Storable.encode(document)) + SHORT_BYTES) / PART_BYTES;
    return fullParts == 0 ? 0 : fullParts + 1;
  }

  /** Returns a part's sort key, which sorts after its own head and before the next head. */
  private static String partKey(String sort, int part) {
    return sort + "#" + (char) ('a' + part);
  }

  /** Reads a partition's first documents, at least one if any is whole, up to a partial one. */
  static List<BsonDocument> read(Table table, String partition, int limit) {
    List<Map<String, AttributeValue>> items = new ArrayList<>();
    for (QueryResponse page : table.read(partition, limit)) {
      items.addAll(page.items());
      List<BsonDocument> documents = join(items);
      if (!documents.isEmpty()) {
        return documents;
      }
    }
    return List.of();
  }

  /** Reads one document by its keys, without a query. */
  static Optional<BsonDocument> get(Table table, String partition, String sort) {
    Map<String, AttributeValue> head = table.get(Table.key(partition, sort));
    List<Map<String, AttributeValue>> items = new ArrayList<>(List.of(head));
    for (int part = 0; part < count(head); part++) {
      items.add(table.get(Table.key(partition, partKey(sort, part))));
    }
    items.removeIf(Map::isEmpty);
    return join(items).stream().findFirst();
  }

  /** Counts a document's parts, with those that a longer one under the same key has left behind. */
  static int storedParts(Table table, String partition, String sort) {
    int parts = count(table.get(Table.key(partition, sort)));
    while (!table.get(Table.key(partition, partKey(sort, parts))).isEmpty()) {
      parts++;
    }
    return parts;
  }

  private static int count(Map<String, AttributeValue> head) {
    AttributeValue count = head.get(COUNT);
    return count == null ? 0 : Integer.parseInt(count.n());
  }

  /** Deletes a head and its parts atomically, since a head without its parts cannot be read. */
  static void remove(Table table, String partition, String sort, int parts) {
    Map<String, AttributeValue> head = Table.key(partition, sort);
    if (parts == 0) {
      table.remove(head);
    } else {
      removeWithParts(table, table.delete(head), partition, sort, parts);
    }
  }

  /** As {@link #remove}, if the head still has this place in its list. Returns whether it had. */
  static boolean removeIfAt(Table table, String partition, String sort, String order) {
    Map<String, AttributeValue> head = Table.key(partition, sort);
    String condition = "#o = :o";
    Map<String, String> names = Map.of("#o", Table.ORDER);
    Map<String, AttributeValue> values = Map.of(":o", AttributeValue.fromS(order));
    int parts = storedParts(table, partition, sort);
    try {
      if (parts == 0) {
        table.client.deleteItem(
            delete ->
                delete
                    .tableName(table.name)
                    .key(head)
                    .conditionExpression(condition)
                    .expressionAttributeNames(names)
                    .expressionAttributeValues(values)
                    .overrideConfiguration(Table.DEADLINE));
      } else {
        Delete delete =
            table.delete(head).delete().toBuilder()
                .conditionExpression(condition)
                .expressionAttributeNames(names)
                .expressionAttributeValues(values)
                .build();
        removeWithParts(
            table, TransactWriteItem.builder().delete(delete).build(), partition, sort, parts);
      }
      return true;
    } catch (ConditionalCheckFailedException moved) {
      return false;
    } catch (TransactionCanceledException e) {
      if (!DynamoErrors.reasons(e).contains(DynamoErrors.CONDITION_FAILED)) {
        throw e;
      }
      return false;
    }
  }

  private static void removeWithParts(
      Table table, TransactWriteItem head, String partition, String sort, int parts) {
    List<TransactWriteItem> deletes = new ArrayList<>(List.of(head));
    for (int part = 0; part < parts; part++) {
      deletes.add(table.delete(Table.key(partition, partKey(sort, part))));
    }
    table.transact(deletes);
  }

  private static List<BsonDocument> join(List<Map<String, AttributeValue>> items) {
    Map<String, Map<String, AttributeValue>> bySort = new LinkedHashMap<>();
    items.forEach(item -> bySort.put(Table.text(item, Table.SK), item));
    List<BsonDocument> documents = new ArrayList<>();
    for (Map<String, AttributeValue> head : items) {
      if (head.containsKey(DATA)) {
        continue;
      }
      int parts = count(head);
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      for (int i = 0; i < parts; i++) {
        AttributeValue data =
            bySort.getOrDefault(partKey(Table.text(head, Table.SK), i), Map.of()).get(DATA);
        if (data == null) {
          return documents;
        }
        bytes.writeBytes(data.b().asByteArrayUnsafe());
      }
      documents.add(
          parts == 0
              ? Attributes.toDocument(head)
              : Storable.decode(new RawBsonDocument(bytes.toByteArray())));
    }
    return documents;
  }
}
