package dev.mailroom;

import dev.mailroom.internal.Suggestions;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * The queues behind a topic. A queue gives each message to one reader, so a topic with several
 * channels needs a queue for each.
 *
 * @param byChannel a queue for each channel; for one queue, use {@link #single}
 */
public record Queues<Q>(Map<String, Q> byChannel) {
  private static final String ANY_CHANNEL = "";

  public Queues {
    if (byChannel.isEmpty()) {
      throw new IllegalArgumentException("a topic needs at least one queue");
    }
    byChannel = Collections.unmodifiableMap(new LinkedHashMap<>(byChannel));
  }

  /** One queue, for whichever single channel reads it. */
  public static <Q> Queues<Q> single(Q queue) {
    return new Queues<>(Map.of(ANY_CHANNEL, queue));
  }

  public List<Q> all() {
    return List.copyOf(byChannel.values());
  }

  public <R> Queues<R> map(Function<Q, R> step) {
    Map<String, R> mapped = new LinkedHashMap<>();
    byChannel.forEach((channel, queue) -> mapped.put(channel, step.apply(queue)));
    return new Queues<>(mapped);
  }

  /** Returns the channel's queue, or throws {@link IllegalArgumentException} if it has none. */
  public Q of(String channel) {
    Q queue = byChannel.getOrDefault(channel, byChannel.get(ANY_CHANNEL));
    if (queue == null) {
      throw new IllegalArgumentException(
          "the topic has no queue for the channel \"%s\"; %s"
              .formatted(channel, Suggestions.suggestion(channel, byChannel.keySet())));
    }
    return queue;
  }

  /** Throws {@link IllegalArgumentException} unless each channel has a queue of its own. */
  public void checkChannels(Set<String> channels) {
    Map<Q, String> readers = new HashMap<>();
    for (String channel : channels) {
      String other = readers.put(of(channel), channel);
      if (other != null) {
        throw new IllegalArgumentException(
            ("the channels \"%s\" and \"%s\" read one queue, so each would miss what the other"
                    + " takes; name a queue for each channel")
                .formatted(other, channel));
      }
    }
  }
}
