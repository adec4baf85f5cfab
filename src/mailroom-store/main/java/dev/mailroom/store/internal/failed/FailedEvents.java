package dev.mailroom.store.internal.failed;

import dev.mailroom.Message;
import dev.mailroom.spi.Notes;
import dev.mailroom.spi.Origin;
import dev.mailroom.store.spi.Mark;
import java.util.Optional;

/**
 * Remembers which events of a collection or a stream have failed, and were never applied as the
 * source has them. The source keeps such an event after a purge or an edit, and a replay must not
 * undo that decision. Each method takes the event's mark, for the names that survive a rename.
 */
public record FailedEvents(Notes notes) {
  void add(Message message, Mark mark) {
    if (isFromHistory(message)) {
      notes.replace(keyOf(message, mark), null, "failed", null);
    }
  }

  /** Forgets an event that a redrive has applied, unless its body was replaced. */
  void redriven(Message message, Mark mark) {
    if (Edits.isEdited(message)) {
      // It has no note yet if it failed in stored format 1.
      add(message, mark);
    } else if (isFromHistory(message)) {
      notes.remove(keyOf(message, mark));
    }
  }

  public boolean contains(Message message, Mark mark) {
    return notes.get(keyOf(message, mark)).isPresent();
  }

  /** Only a source that keeps its messages has channels of its own. */
  private static boolean isFromHistory(Message message) {
    Optional<String> channel = message.origin().map(Origin::channel);
    return channel.isPresent();
  }

  /** A document is known by its content, because stored format 1 did not keep its position. */
  private static String keyOf(Message message, Mark mark) {
    String event =
        message.isDocument()
            ? Edits.originalBody(message).orElseGet(message::body)
            : message.sentAt().toEpochMilli()
                + "-"
                + message.position().map(place -> place.sequence().toString()).orElse("");
    return "failed:" + new Mark(mark.channel(), mark.topic(), event).key();
  }
}
