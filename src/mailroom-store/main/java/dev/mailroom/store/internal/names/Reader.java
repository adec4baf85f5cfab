package dev.mailroom.store.internal.names;

import dev.mailroom.spi.Origin;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The store's record of one channel of one topic.
 *
 * @param isUsed whether it has had a message, under any of its names; until then another origin can
 *     take its names
 * @param since when it was first seen, in milliseconds since 1970
 */
public record Reader(
    String channel,
    String topic,
    List<Origin> origins,
    MarkScope marks,
    boolean readsAlone,
    boolean isUsed,
    long since,
    Map<String, Set<String>> docIdFields) {
  public boolean isNamed(String otherChannel, String otherTopic) {
    return channel.equals(otherChannel) && topic.equals(otherTopic);
  }

  public boolean reads(Origin origin) {
    return origins.stream().anyMatch(origin::matches);
  }

  /** Returns whether its marks are stored under an earlier name. */
  public boolean isRenamed() {
    return !isNamed(marks.channel(), marks.topic());
  }
}
