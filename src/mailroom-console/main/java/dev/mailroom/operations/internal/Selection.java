package dev.mailroom.operations.internal;

import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.spi.FailedFilter;
import dev.mailroom.store.spi.FailedHead;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Selects the dead letters that an operation acts on. A null component matches every message.
 *
 * @param id the message's id, the id that it was received with, or its key
 * @param reason a substring of the reason
 * @param cause the {@link FailureCause#id} of its cause
 * @param body text that the message mentions, as {@link MessageSearch} defines that
 */
public record Selection(
    @Nullable String worker,
    @Nullable String id,
    @Nullable String reason,
    @Nullable String cause,
    @Nullable String body,
    Instant since,
    Instant until) {
  /** Throws {@link Refusal} for a text that would select nearly everything, or wrongly nothing. */
  public Selection {
    for (String text : Arrays.asList(body, reason)) {
      if (text != null && text.isBlank()) {
        throw new Refusal("the text to look for is empty; give an order number or an address, say");
      }
      // Java puts this character in place of each one in an argument that the locale lacks.
      if (text != null && text.contains("\uFFFD")) {
        throw new Refusal(
            "the text to look for has a character that could not be read; set LC_ALL=C.UTF-8");
      }
    }
  }

  public static Selection all() {
    return new Selection(null, null, null, null, null, Instant.EPOCH, Instant.MAX);
  }

  /** Whether it picks messages by their id or their text, and not as members of a group. */
  public boolean namesMessages() {
    return id != null || body != null;
  }

  public Selection withId(@Nullable String wanted) {
    return new Selection(worker, wanted, reason, cause, body, since, until);
  }

  public Selection withBody(@Nullable String text) {
    return new Selection(worker, id, reason, cause, text, since, until);
  }

  /** Narrows it to one row of a summary. */
  public Selection withGroup(@Nullable String ofWorker, @Nullable String causeId) {
    return new Selection(ofWorker, id, reason, causeId, body, since, until);
  }

  /** Excludes messages that fail from now on, so that a redrive never sends one twice. */
  public Selection untilNow() {
    Instant end = Collections.min(List.of(until, Instant.now()));
    return new Selection(worker, id, reason, cause, body, since, end);
  }

  /** Returns what lets a store leave out the messages that do not fit. */
  FailedFilter toFilter(Set<String> encodedTopics) {
    return new FailedFilter(worker, id, reason, cause, body, encodedTopics);
  }

  /** Checks everything but {@link #body}. */
  boolean fits(FailedHead head) {
    return (worker == null || worker.equals(head.worker()))
        && (id == null || List.of(head.id(), head.receivedId(), head.key()).contains(id))
        && (reason == null || head.reason().contains(reason))
        && (cause == null || FailureCause.id(head.cause()).equals(cause))
        && !head.failedAt().isBefore(since)
        && head.failedAt().isBefore(until);
  }
}
