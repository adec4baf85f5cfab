package dev.mailroom.cli.internal;

import dev.mailroom.store.spi.FailedHead;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Selects the dead letters that a command acts on. A null component matches every message.
 *
 * @param id the message's id, the id that it was received with, or its key
 * @param reason a substring of the reason
 */
public record Selection(
    @Nullable String worker,
    @Nullable String id,
    @Nullable String reason,
    Instant since,
    Instant until) {
  public static Selection all() {
    return new Selection(null, null, null, Instant.EPOCH, Instant.MAX);
  }

  boolean fits(FailedHead head) {
    return (worker == null || worker.equals(head.worker()))
        && (id == null || List.of(head.id(), head.receivedId(), head.key()).contains(id))
        && (reason == null || head.reason().contains(reason))
        && !head.failedAt().isBefore(since)
        && head.failedAt().isBefore(until);
  }

  /** Excludes messages that fail from now on, so that a redrive never sends one twice. */
  public Selection untilNow() {
    return new Selection(worker, id, reason, since, Collections.min(List.of(until, Instant.now())));
  }
}
