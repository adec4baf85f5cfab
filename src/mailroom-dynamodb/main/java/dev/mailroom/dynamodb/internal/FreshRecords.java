package dev.mailroom.dynamodb.internal;

import dev.mailroom.outbox.spi.OutboxRecord;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The outbox records that this process has committed, which the index may not list yet. */
final class FreshRecords {
  /** Where another process relays, nothing here is ever removed. The index has older ones. */
  private static final int MOST = 2000;

  private static final int IN_A_PAGE = 100;

  private record Place(String topic, String lane) {}

  private final Map<String, Place> byId = new LinkedHashMap<>();

  synchronized void add(OutboxRecord record) {
    byId.put(record.id(), new Place(record.topic(), record.lane()));
    if (byId.size() > MOST) {
      byId.remove(byId.keySet().iterator().next());
    }
  }

  synchronized void forget(Collection<String> ids) {
    ids.forEach(byId::remove);
  }

  /** The lanes of some of a topic's records, by their ids. */
  synchronized Map<String, String> page(String topic, Set<String> skippedLanes) {
    return byId.entrySet().stream()
        .filter(entry -> entry.getValue().topic.equals(topic))
        .filter(entry -> !skippedLanes.contains(entry.getValue().lane))
        .limit(IN_A_PAGE)
        .collect(Collectors.toMap(Map.Entry::getKey, one -> one.getValue().lane));
  }
}
