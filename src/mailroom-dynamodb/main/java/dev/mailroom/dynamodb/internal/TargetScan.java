package dev.mailroom.dynamodb.internal;

import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;

import dev.mailroom.Reject;
import dev.mailroom.dynamodb.TargetTable;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.ScanRequest;

/**
 * Reads all documents of a target.
 *
 * @param existing the target's table, or null if it is kept in Mailroom's own
 */
public record TargetScan(Table table, Target target, @Nullable TargetTable existing) {
  public void run(BiConsumer<DocKey, BsonDocument> action) {
    String name = existing == null ? table.name : existing.table();
    ScanRequest.Builder scan =
        ScanRequest.builder()
            .tableName(name)
            .consistentRead(true)
            .overrideConfiguration(Table.DEADLINE);
    if (existing == null) {
      scan.filterExpression("begins_with(#p, :p) AND begins_with(#s, :s)")
          .expressionAttributeNames(Map.of("#p", Table.PK, "#s", Table.SK))
          .expressionAttributeValues(
              Map.of(":p", fromS(target.name() + "#"), ":s", fromS(target.docIdField() + ":")));
    }
    try {
      for (Map<String, AttributeValue> item : table.client.scanPaginator(scan.build()).items()) {
        DocKey key = keyOf(item);
        if (key != null) {
          action.accept(
              key, ItemAddress.of(key, table.name, existing).toDocument(item).orElseThrow());
        }
      }
    } catch (SdkException e) {
      throw DynamoErrors.outage(name, e);
    }
  }

  private @Nullable DocKey keyOf(Map<String, AttributeValue> item) {
    BsonDocument fields = Attributes.toDocument(item);
    if (existing != null) {
      BsonValue id = new Target(target.name(), existing.keys()).idIn(fields);
      return DocKey.of(target, id);
    }
    BsonValue id = target.idIn(fields);
    if (id == null) {
      return null;
    }
    DocKey stored = DocKey.of(target, id);
    String partition = Table.text(item, Table.PK);
    String sort = Table.text(item, Table.SK);
    // The attributes have lost the type of an ObjectId, a date or a UUID. The item's key has not.
    return sort.endsWith(":other")
            && !ItemAddress.of(stored, table.name, null).key().equals(Table.key(partition, sort))
        ? keyWithText(partition.substring(target.name().length() + 1))
        : stored;
  }

  /** Returns a key that has this {@link DocKey#text} and is neither a string nor a number. */
  private @Nullable DocKey keyWithText(String text) {
    try {
      return DocKey.of(target, parseId(text));
    } catch (DateTimeParseException | IllegalArgumentException | Reject ofAnotherType) {
      return null;
    }
  }

  private static BsonValue parseId(String text) {
    if (text.startsWith("[") || text.startsWith("{")) {
      return JsonToBson.any(text);
    }
    if (ObjectId.isValid(text)) {
      return new BsonObjectId(new ObjectId(text));
    }
    return text.length() == 36
        ? new BsonBinary(UUID.fromString(text))
        : new BsonDateTime(Instant.parse(text).toEpochMilli());
  }
}
