package dev.mailroom.store.internal.names;

import dev.mailroom.ChannelStart;
import dev.mailroom.spi.Address;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What the user has stated about changed names whose meaning the store cannot infer. */
public final class StatedChanges {
  private final Set<List<String>> moves = ConcurrentHashMap.newKeySet();
  private final Set<List<String>> formerKeys = ConcurrentHashMap.newKeySet();
  private final Map<List<String>, ChannelStart> starts = new ConcurrentHashMap<>();

  public void moved(String topic, String formerName) {
    moves.add(List.of(topic, formerName));
  }

  boolean hasMovedFrom(String topic, Address address) {
    return moves.contains(List.of(topic, address.name()));
  }

  /**
   * Returns whether a stored entry belongs to this topic. A topic that has gained a queue is still
   * the same topic. One that has lost a queue is the same only if the user has stated movedFrom.
   */
  boolean isSameTopic(String formerTopic, List<Address> former, String topic, List<Address> own) {
    List<Address> staying = former.stream().filter(old -> !hasMovedFrom(topic, old)).toList();
    boolean isKnown = formerTopic.equals(topic) || staying.size() < former.size();
    return !own.isEmpty()
        && (isKnown ? Destinations.covers(own, staying) : Destinations.areEqual(former, own));
  }

  public void rekeyed(String target, String formerDocIdField) {
    formerKeys.add(List.of(target, formerDocIdField));
  }

  boolean isRekeyed(String target, String formerDocIdField) {
    return formerKeys.contains(List.of(target, formerDocIdField));
  }

  public void start(String topic, String channel, ChannelStart start) {
    starts.put(List.of(topic, channel), start);
  }

  Optional<ChannelStart> startOf(String topic, String channel) {
    return Optional.ofNullable(starts.get(List.of(topic, channel)));
  }
}
