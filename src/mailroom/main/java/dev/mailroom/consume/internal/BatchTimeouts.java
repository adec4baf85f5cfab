package dev.mailroom.consume.internal;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.Stalled;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Times batches and counts those that time out. A batch's clock runs only while one of its messages
 * is in the iterator, so waits for a slot, a retry or a store are left out. Not safe across
 * threads.
 */
final class BatchTimeouts {
  /** What one receive returned. */
  static final class Batch {
    /** Its jobs that are not settled, plus its runs whose thread has not come back. */
    private int open;

    private long elapsed;
    private long timedUntil = Long.MIN_VALUE;
    private boolean late;
  }

  private final String source;
  private final LoopOptions options;
  private final long timeout;
  private final Consumer<Throwable> errorEvent;
  private int timeOutsInARow;

  BatchTimeouts(String source, LoopOptions options, Consumer<Throwable> errorEvent) {
    this.source = source;
    this.options = options;
    this.timeout = Durations.millis(options.batchTimeout());
    this.errorEvent = errorEvent;
  }

  void open(Batch batch) {
    batch.open++;
  }

  void close(Batch batch) {
    if (--batch.open == 0) {
      if (isStalled()) {
        options.logger().info("{}: a batch finished; receiving again", source);
      }
      timeOutsInARow = 0;
    }
  }

  /** Adds the time from {@code since} to {@code now}, counting each moment once for the batch. */
  void addTime(Batch batch, long since, long now) {
    batch.elapsed += Math.max(0, now - Math.max(since, batch.timedUntil));
    batch.timedUntil = now;
  }

  /** The batches of these runs that must give up their slots now. */
  Set<Batch> force(Collection<Run> runs) {
    Set<Batch> forced = new LinkedHashSet<>();
    for (Run run : runs) {
      Batch batch = run.job.batch;
      if (timeout == 0 || batch.elapsed < timeout) {
        continue;
      }
      if (!batch.late && !isStalled()) {
        countTimeOut(run);
      }
      batch.late = true;
      if (!isStalled()) {
        // Its messages that start later take slots again, and get as long before they lose them.
        batch.elapsed = 0;
        forced.add(batch);
      }
    }
    return forced;
  }

  private void countTimeOut(Run run) {
    timeOutsInARow++;
    if (isStalled()) {
      errorEvent.accept(new Stalled(source, timeOutsInARow, options.batchTimeout()));
    } else {
      options
          .logger()
          .warn(
              "the batch with {} outlasted batchTimeout ({}); it runs on, and a new one starts",
              run.job.message,
              Durations.format(options.batchTimeout()));
    }
  }

  boolean isStalled() {
    return timeOutsInARow >= options.batchForceThreshold();
  }
}
