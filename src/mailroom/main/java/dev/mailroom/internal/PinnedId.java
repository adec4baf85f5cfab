package dev.mailroom.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Message;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps an edited message's id, whatever its new body holds. The id is tied to that body, so the
 * parts into which a wrapper splits the message still get ids of their own.
 */
public final class PinnedId {
  /** The system attribute, which holds a digest of the body and then the id. */
  private static final String ATTRIBUTE = "PinnedId";

  private PinnedId() {}

  public static Message pin(Message message, String id) {
    Map<String, String> system = new HashMap<>(message.systemAttributes());
    system.put(ATTRIBUTE, prefix(message) + id);
    return message.toBuilder().systemAttributes(system).build();
  }

  public static Optional<String> of(Message message) {
    String pinned = message.systemAttributes().get(ATTRIBUTE);
    if (pinned == null) {
      return Optional.empty();
    }
    String prefix = prefix(message);
    return pinned.startsWith(prefix)
        ? Optional.of(pinned.substring(prefix.length()))
        : Optional.empty();
  }

  /** Returns the decoded message with the pinned id of the received one, if that has one. */
  static Message carry(Message received, Message decoded) {
    return of(received).map(id -> pin(decoded, id)).orElse(decoded);
  }

  private static String prefix(Message message) {
    return Digest.of(new String(message.bytes(), UTF_8)) + " ";
  }
}
