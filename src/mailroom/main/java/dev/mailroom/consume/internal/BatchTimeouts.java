package dev.mailroom.consume.internal;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.Stalled;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Enforces {@code batchTimeout}. A batch's clock runs only while one of its messages is in the
 * iterator, and not while they wait for a slot, a retry or the store. Not thread-safe.
 */
final class BatchTimeouts {
  /** What one receive returned. */
  static final class Batch {
    /** The number of its unsettled jobs, plus its runs whose thread has not returned. */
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

  /** Returns the batches of these runs that must give up their slots now. */
  Set<Batch> timedOut(Collection<Run> runs) {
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
        // The batch's later messages take slots again, and get a full time-out of their own.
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
