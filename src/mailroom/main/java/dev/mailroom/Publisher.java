package dev.mailroom;

import dev.mailroom.spi.Address;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages to one topic. It must be safe across threads, and end each request within a
 * deadline of its own.
 */
public interface Publisher {
  /** Why this topic can never take the message, if so. It must not fail while the topic is down. */
  Optional<String> objection(Outgoing message);

  /** Where it sends, so that a store can tell a renamed topic from another of the same name. */
  default List<Address> addresses() {
    return List.of();
  }

  /**
   * Sends the messages in order, and stops at the first request that is not accepted in full.
   *
   * @return what was accepted; a message that is not listed may or may not have arrived
   */
  Receipt publish(List<Outgoing> messages);

  /**
   * A message to send.
   *
   * @param id the same on every try, so that the receiver can tell a repeat
   * @param key messages of one key keep their order on a topic that has one
   */
  record Outgoing(String id, @Nullable String key, String body, Map<String, String> attributes) {
    public Outgoing(String id, @Nullable String key, String body) {
      this(id, key, body, Map.of());
    }
  }

  /**
   * The outcome of a publish.
   *
   * @param problem why the rest was not accepted, or null if all was
   * @param refused by id, why the destination will never take a message; an error that could be the
   *     destination's own does not belong here
   */
  record Receipt(List<Outgoing> accepted, @Nullable String problem, Map<String, String> refused) {
    public Receipt(List<Outgoing> accepted, @Nullable String problem) {
      this(accepted, problem, Map.of());
    }

    /** The destination took these, and will never take the next. */
    public static Receipt refusing(List<Outgoing> accepted, Outgoing next, String reason) {
      return new Receipt(accepted, reason, Map.of(next.id(), reason));
    }

    /** Throws an {@link Outage} unless all was accepted. */
    public void orThrow() {
      if (problem != null) {
        throw new Outage(problem);
      }
    }
  }
}
