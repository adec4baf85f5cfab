package dev.mailroom.consume;

import dev.mailroom.Message;
import dev.mailroom.Notes;
import dev.mailroom.Reject;
import dev.mailroom.support.Digest;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;

/**
 * Finds a message that kills the process. The store gets a note before each run of a redelivered
 * message, which is removed when the run ends. So a note that is still there tells of a death. The
 * messages that have one take turns, which singles out the one to blame.
 */
final class CrashWatch {
  /** One death among other messages, and three with none of those beside it. */
  private static final int MOST_DEATHS = 4;

  private static final Duration LIFETIME = Duration.ofDays(14);
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  /** For all loops, as they share the process. */
  private static final Semaphore TURN = new Semaphore(1, true);

  private static final String PROCESS = " " + UUID.randomUUID();

  private final Notes notes;
  private final String key;
  private final AtomicBoolean hasTurn = new AtomicBoolean();
  private final AtomicBoolean isNoted = new AtomicBoolean();

  CrashWatch(Notes notes, String worker, Message message) {
    this.notes = notes;
    this.key =
        "run:" + Digest.of(worker, message.channel().orElse(""), message.topic(), message.id());
  }

  /** Throws {@link Reject} if the message has killed too many processes. */
  void begin(Message message, Logger log) {
    String found = null;
    int deaths = 0;
    while (!notes.replace(key, found, (deaths + 1) + PROCESS, LIFETIME)) {
      found = notes.get(key).orElse(null);
      deaths = found == null ? 0 : deathsIn(found);
      if (deaths >= MOST_DEATHS) {
        throw new Reject(
            "the process died each of the last " + deaths + " times that this message ran");
      }
      if (deaths > 0 && !hasTurn.get()) {
        awaitTurn();
        log.warn(
            "{} was running when a process died; it runs again, apart from others that were",
            message);
      }
    }
    isNoted.set(true);
  }

  /** A note of this process tells of no death, but of a removal that met an outage. */
  private static int deathsIn(String note) {
    return Integer.parseInt(note.substring(0, note.indexOf(' ')))
        - (note.endsWith(PROCESS) ? 1 : 0);
  }

  private void awaitTurn() {
    try {
      hasTurn.set(TURN.tryAcquire(PATIENCE.toMillis(), TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (!hasTurn.get()) {
      throw new RunAgain(PATIENCE);
    }
  }

  /** The process has survived the run. This may be called more than once. */
  void end() {
    if (hasTurn.getAndSet(false)) {
      TURN.release();
    }
    try {
      if (isNoted.getAndSet(false)) {
        notes.remove(key);
      }
    } catch (RuntimeException removedByTheNextRunOrExpires) {
      // The run's own outcome counts.
    }
  }
}
