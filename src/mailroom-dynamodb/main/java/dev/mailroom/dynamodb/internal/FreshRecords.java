package dev.mailroom.dynamodb.internal;

import dev.mailroom.outbox.spi.OutboxRecord;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The outbox records that this process has committed, which the index may not list yet. */
final class FreshRecords {
  /** Bounds the map, which never shrinks if another process relays. The index has older records. */
  private static final int MAX_RECORDS = 2000;

  private static final int PAGE_SIZE = 100;

  private record Location(String topic, String lane) {}

  private final Map<String, Location> byId = new LinkedHashMap<>();

  synchronized void add(OutboxRecord record) {
    byId.put(record.id(), new Location(record.topic(), record.lane()));
    if (byId.size() > MAX_RECORDS) {
      byId.remove(byId.keySet().iterator().next());
    }
  }

  synchronized void forget(Collection<String> ids) {
    ids.forEach(byId::remove);
  }

  /** Returns the lanes of some of a topic's records, by record id. */
  synchronized Map<String, String> page(String topic, Predicate<String> wantsLane) {
    return byId.entrySet().stream()
        .filter(entry -> entry.getValue().topic.equals(topic))
        .filter(entry -> wantsLane.test(entry.getValue().lane))
        .limit(PAGE_SIZE)
        .collect(Collectors.toMap(Map.Entry::getKey, one -> one.getValue().lane));
  }
}
