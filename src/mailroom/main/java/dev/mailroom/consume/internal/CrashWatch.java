package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Digest;
import dev.mailroom.internal.RunAgain;
import dev.mailroom.spi.Notes;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;

/**
 * Detects a message that kills the process. Before a redelivered message runs, a note is written to
 * the store, and it is removed when the run ends. A note that is still there means that the process
 * died. Messages with such a note run one at a time, which singles out the one to blame.
 */
final class CrashWatch {
  /**
   * A message is rejected at this many points: four deaths at the start of a run, or twelve later
   * in one. A late death counts less because a long run is more often hit by a kill from outside.
   */
  private static final int MAX_POINTS = 12;

  private static final int EARLY_DEATH = 3;
  private static final int LATE_DEATH = 1;
  private static final Executor AFTER_THE_START =
      CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS, Daemons.named("crash-note"));

  private static final Duration LIFETIME = Duration.ofDays(14);
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  /** Lets one suspect run at a time. All loops share it, as they share the process. */
  private static final Semaphore SUSPECT_LOCK = new Semaphore(1, true);

  /** Long runs update their notes one at a time, so that a slow store is not made slower. */
  private static final Object UPDATE_LOCK = new Object();

  private static final String PROCESS = " " + UUID.randomUUID();

  private final Notes notes;
  private final String key;
  private final AtomicBoolean holdsLock = new AtomicBoolean();
  private final AtomicBoolean isNoted = new AtomicBoolean();

  CrashWatch(Notes notes, String worker, Message message) {
    this.notes = notes;
    this.key =
        "run:" + Digest.of(worker, message.channel().orElse(""), message.topic(), message.id());
  }

  /** Throws {@link Reject} if the message has killed too many processes. */
  void begin(Message message, Logger log) {
    String found = null;
    int points = 0;
    while (!notes.replace(key, found, note(points, EARLY_DEATH), LIFETIME)) {
      found = notes.get(key).orElse(null);
      points = found == null ? 0 : pointsIn(found);
      if (points >= MAX_POINTS) {
        throw new Reject("the process died each time that this message ran");
      }
      if (points > 0 && !holdsLock.get()) {
        acquireLock();
        log.warn(
            "{} was running when a process died; it runs again, apart from others that were",
            message);
      }
    }
    isNoted.set(true);
    int earlier = points;
    AFTER_THE_START.execute(() -> survivedTheStart(earlier));
  }

  private void survivedTheStart(int earlier) {
    if (!isNoted.get()) {
      return;
    }
    try {
      synchronized (UPDATE_LOCK) {
        if (isNoted.get()) {
          notes.replace(key, note(earlier, EARLY_DEATH), note(earlier, LATE_DEATH), LIFETIME);
        }
      }
    } catch (RuntimeException storeIsDown) {
      // The note stays as it is, so a death would count as an early one.
    }
  }

  /** A note holds the points so far, those that a death in this run adds, and the process's id. */
  private static String note(int earlier, int ofThisRun) {
    return earlier + " " + ofThisRun + PROCESS;
  }

  /** A note that this process wrote adds no points: its removal failed, and nothing died. */
  private static int pointsIn(String note) {
    String[] parts = note.split(" ", 3);
    return Integer.parseInt(parts[0]) + (note.endsWith(PROCESS) ? 0 : Integer.parseInt(parts[1]));
  }

  private void acquireLock() {
    try {
      holdsLock.set(SUSPECT_LOCK.tryAcquire(PATIENCE.toMillis(), TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (!holdsLock.get()) {
      throw new RunAgain(PATIENCE);
    }
  }

  /** The process has survived the run. This may be called more than once. */
  void end() {
    if (holdsLock.getAndSet(false)) {
      SUSPECT_LOCK.release();
    }
    try {
      if (isNoted.getAndSet(false)) {
        notes.remove(key);
      }
    } catch (RuntimeException removedByTheNextRunOrExpires) {
      // A failed removal must not change the run's outcome.
    }
  }
}
