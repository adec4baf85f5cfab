package dev.mailroom.memory.internal;

import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;

/** The failed messages of a {@link MemoryStore}. */
public final class MemoryFailed implements FailedLog {
  private final Map<String, BsonDocument> records = new HashMap<>();

  public synchronized void add(FailedMessage message) {
    records.put(message.key(), message.toBson());
  }

  @Override
  public synchronized List<FailedHead> page(String after, int limit) {
    return records.values().stream()
        .map(FailedHead::fromBson)
        .filter(head -> head.place().compareTo(after) > 0)
        .sorted(Comparator.comparing(FailedHead::place))
        .limit(limit)
        .toList();
  }

  @Override
  public synchronized Optional<FailedMessage> get(String key) {
    return Optional.ofNullable(records.get(key)).map(FailedMessage::fromBson);
  }

  @Override
  public synchronized void markRedriven(List<String> keys) {
    for (String key : keys) {
      records.computeIfPresent(
          key, (same, old) -> old.append(FailedHead.REDRIVEN, BsonBoolean.TRUE));
    }
  }

  @Override
  public synchronized void remove(List<String> keys) {
    keys.forEach(records::remove);
  }

  @Override
  public synchronized int removeUnchanged(List<FailedHead> heads) {
    int before = records.size();
    for (FailedHead head : heads) {
      records.computeIfPresent(
          head.key(),
          (key, stored) ->
              FailedHead.fromBson(stored).failedAt().equals(head.failedAt()) ? null : stored);
    }
    return before - records.size();
  }
}
