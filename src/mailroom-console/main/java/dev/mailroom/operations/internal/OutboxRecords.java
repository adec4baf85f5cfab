package dev.mailroom.operations.internal;

import dev.mailroom.Reject;
import dev.mailroom.outbox.internal.Backlog;
import dev.mailroom.outbox.internal.Relays;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.internal.failed.MovedRecords;
import dev.mailroom.store.internal.failed.SkippedRecords;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lists, skips and moves the outbox records that are stuck. */
public record OutboxRecords(Deployment deployment) {
  /**
   * The record that a key waits for.
   *
   * @param behind how many records wait behind it
   * @param problem why it has not been sent, or null if no relay has tried it yet
   */
  public record Waiting(
      String id,
      String topic,
      @Nullable String key,
      long ageSeconds,
      long behind,
      @Nullable String problem) {}

  /** Returns the first record of each key, the oldest first, and at most so many for each topic. */
  public List<Waiting> list(int limit) {
    return Backlog.of(relays(), limit).stream()
        .flatMap(backlog -> backlog.oldest().stream().map(head -> waiting(backlog, head)))
        .toList();
  }

  /** Moves a record to {@code failed}. Returns false if none with this id waits. */
  public boolean skip(String id) {
    Optional<OutboxRecord> record = Backlog.withId(relays(), id);
    record.ifPresent(found -> SkippedRecords.skip(deployment.store(), found));
    return record.isPresent();
  }

  /** Gives the records that no topic claims to a topic, or throws {@link Reject}. */
  public void move(String storedName, String topic, Progress progress) {
    MovedRecords.move(deployment.store(), storedName, topic, () -> progress.add(1, 1));
  }

  private Relays relays() {
    return StoreOutbox.of(deployment.store()).relays();
  }

  private static Waiting waiting(Backlog backlog, Backlog.Head head) {
    OutboxRecord record = head.record();
    long age = record.age().toSeconds();
    String problem = backlog.problemOf(head).orElse(null);
    return new Waiting(record.id(), backlog.topic(), record.key(), age, head.behind(), problem);
  }
}
