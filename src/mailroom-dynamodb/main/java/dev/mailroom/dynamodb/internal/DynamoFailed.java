package dev.mailroom.dynamodb.internal;

import dev.mailroom.Reject;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** The failed messages in DynamoDB. Each has its own partition, and the index lists it by time. */
public record DynamoFailed(Table table) implements FailedLog {
  private static final String FAILED = "failed";
  private static final int MAX_BYTES = 3_900_000;

  public void add(FailedMessage message) {
    String key = message.key();
    BsonDocument stored = message.toBson();
    // DynamoDB has no dates or ObjectIds, so a message's document is stored as bytes.
    Optional<byte[]> document = message.message().bson();
    document.ifPresent(bytes -> stored.put(FailedMessage.DOCUMENT, new BsonBinary(bytes)));
    if (Storable.size(Storable.encode(stored)) > MAX_BYTES) {
      throw new Reject("it is larger than a DynamoDB transaction");
    }
    Map<String, AttributeValue> listed =
        Table.listed(FAILED, key, FailedHead.placeOf(message.failedAt()) + key);
    List<Map<String, AttributeValue>> items =
        ChunkedItems.split(Table.partition(FAILED, key), FAILED, stored, listed);
    table.runOrOutage(() -> table.transact(items.stream().map(table::put).toList()));
  }

  @Override
  public List<FailedHead> page(String after, int limit) {
    for (String from = after.isEmpty() ? Table.START : after; ; ) {
      List<Map<String, AttributeValue>> keys = keysAfter(from, limit);
      List<FailedHead> heads =
          table.orOutage(() -> table.inParallel(keys, this::head)).stream()
              .flatMap(Optional::stream)
              .toList();
      if (keys.isEmpty() || !heads.isEmpty()) {
        return heads;
      }
      from = Table.text(keys.get(keys.size() - 1), Table.ORDER);
    }
  }

  /** Reads a listed message. The index lags, so it may be gone or have failed again since. */
  private Optional<FailedHead> head(Map<String, AttributeValue> listed) {
    Map<String, AttributeValue> item = table.get(Table.key(Table.text(listed, Table.PK), FAILED));
    return Objects.equals(item.get(Table.ORDER), listed.get(Table.ORDER))
        ? Optional.of(FailedHead.fromBson(Attributes.toDocument(item)))
        : Optional.empty();
  }

  private List<Map<String, AttributeValue>> keysAfter(String after, int limit) {
    return table
        .fromAllShards(shard -> table.keys(FAILED, shard, after, limit).limit(limit).toList())
        .sorted(Comparator.comparing(item -> Table.text(item, Table.ORDER)))
        .limit(limit)
        .toList();
  }

  @Override
  public Optional<FailedMessage> get(String key) {
    return table
        .orOutage(() -> ChunkedItems.get(table, Table.partition(FAILED, key), FAILED))
        .map(FailedMessage::fromBson);
  }

  @Override
  public Map<String, FailedMessage> getAll(List<String> keys) {
    Map<String, FailedMessage> found = new ConcurrentHashMap<>();
    table.forEach(keys, key -> get(key).ifPresent(message -> found.put(key, message)));
    return found;
  }

  @Override
  public void markRedriven(List<String> keys) {
    AttributeValue yes = AttributeValue.fromBool(true);
    table.forEach(
        keys, key -> table.setIfThere(Table.keyOf(FAILED, key), FailedHead.REDRIVEN, yes));
  }

  @Override
  public void remove(List<String> keys) {
    table.forEach(
        keys,
        key -> {
          int parts = ChunkedItems.storedParts(table, Table.partition(FAILED, key), FAILED);
          ChunkedItems.remove(table, Table.partition(FAILED, key), FAILED, parts);
        });
  }

  @Override
  public int removeUnchanged(List<FailedHead> heads) {
    Function<FailedHead, Boolean> remove =
        head ->
            ChunkedItems.removeIfAt(
                table, Table.partition(FAILED, head.key()), FAILED, head.place());
    return Collections.frequency(table.orOutage(() -> table.inParallel(heads, remove)), true);
  }
}
