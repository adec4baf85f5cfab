package dev.mailroom.consume.internal;

import dev.mailroom.Metrics;
import dev.mailroom.Metrics.Count;
import dev.mailroom.Metrics.Meters;
import dev.mailroom.Metrics.Time;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.Callbacks;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.spi.Source;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** Hands measurements to the user's metrics on another thread, so that those cannot stop a loop. */
final class DetachedMeters implements Meters {
  private static final int MAX_TIMES = 100_000;

  private record Timing(Time time, Duration duration) {}

  private final LoopOptions options;
  private final Source source;
  private final boolean enabled;
  private final TroubleLog trouble;
  private final Callbacks calls = new Callbacks();
  private final AtomicLongArray counts = new AtomicLongArray(Count.values().length);
  private final BlockingQueue<Timing> timings = new LinkedBlockingQueue<>(MAX_TIMES);
  private volatile boolean dirty = true;
  private @Nullable Meters target;

  DetachedMeters(LoopOptions options, Source source) {
    this.options = options;
    this.source = source;
    this.enabled = !options.metrics().equals(Metrics.NONE);
    this.trouble = Telemetry.troubleLog(options, source);
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // It only indexes this object's own array.
  public void count(Count count) {
    if (enabled) {
      counts.incrementAndGet(count.ordinal());
      dirty = true;
    }
  }

  @Override
  public void time(Time time, Duration duration) {
    if (enabled && timings.offer(new Timing(time, duration))) {
      dirty = true;
    }
  }

  /** Starts to pass on the measurements, unless that is under way. It never blocks. */
  void publish() {
    if (enabled && dirty && calls.isIdle()) {
      calls.execute(this::handOver);
    }
  }

  /** Passes on the measurements, and waits at most this long for that. */
  void flush(long millis) {
    if (enabled) {
      calls.execute(this::handOver);
      calls.await(millis);
    }
  }

  private void handOver() {
    dirty = false;
    if (target == null) {
      guarded(
          () -> target = options.metrics().meters(options.workerOr(source.name()), source.name()));
    }
    Meters meters = target == null ? Meters.NONE : target;
    Count[] kinds = Count.values();
    for (int i = 0; i < kinds.length; i++) {
      Count kind = kinds[i];
      for (long left = counts.getAndSet(i, 0); left > 0; left--) {
        guarded(() -> meters.count(kind));
      }
    }
    List<Timing> taken = new ArrayList<>();
    timings.drainTo(taken);
    taken.forEach(timing -> guarded(() -> meters.time(timing.time, timing.duration)));
  }

  private void guarded(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException | Error e) {
      trouble.failed(
          "the metrics threw " + e.getClass().getName() + ", so a measurement is missing");
    }
  }
}
