package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Source.Delivery;
import dev.mailroom.spi.Source.Depth;
import dev.mailroom.spi.Source.Hold;
import dev.mailroom.spi.Source.Result;
import dev.mailroom.spi.Source.SourceLimits;
import dev.mailroom.spi.WorkerPool;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Runs an iterator on one batch that has a deadline, as on Lambda. It uses the poller's dispatcher
 * as if that were stopping: nothing is received, and what cannot finish in time is released.
 */
public final class BatchRunner {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long LONGEST_WIND_DOWN_MILLIS = 5000;

  private final MessageIterator iterator;
  private final LoopOptions options;
  private final WorkerPool pool;

  public BatchRunner(MessageIterator iterator, LoopOptions options) {
    this.iterator = iterator;
    this.options = options;
    this.pool = options.poolOr("batch");
  }

  /**
   * Returns, within the given time, the indexes of the messages that are not done. Nothing starts
   * in the last fifth of the time (5 s at most), and runs are interrupted halfway through that.
   */
  public List<Integer> run(List<Message> messages, Duration time) {
    long windDown = Math.min(LONGEST_WIND_DOWN_MILLIS, time.toMillis() / 5);
    long end = options.clock().millis() + time.toMillis();
    String topic = messages.isEmpty() ? "batch" : messages.get(0).topic();
    BatchSource source = new BatchSource(topic, ConcurrentHashMap.newKeySet());

    Telemetry telemetry = new Telemetry(options, source);
    MessagePath path = new MessagePath(source, iterator, options);
    var dispatcher = new Dispatcher(source, path, telemetry, options, pool, stalled -> {});
    Set<Consumer<Duration>> afterBatch = ConcurrentHashMap.newKeySet();
    List<Integer> indexes = IntStream.range(0, messages.size()).boxed().toList();
    dispatcher.runOnly(
        indexes.stream().map(i -> new Delivery("" + i, "" + i, messages.get(i))).toList(),
        Deadline.of(options.clock().millis(), end - windDown, afterBatch));
    tickUntil(dispatcher, end - windDown / 2);
    dispatcher.abandonRuns();
    tickUntil(dispatcher, end - windDown / 4);
    for (Consumer<Duration> work : List.copyOf(afterBatch)) {
      try {
        work.accept(Duration.ofMillis(Math.max(0, end - windDown / 5 - options.clock().millis())));
      } catch (Outage outage) {
        options.logger().warn("{}; the sweep will send what was committed", Text.firstLine(outage));
      }
    }
    telemetry.flush(Math.min(windDown / 10, Math.max(0, end - options.clock().millis())));
    return indexes.stream().filter(i -> !source.done.contains("" + i)).toList();
  }

  private void tickUntil(Dispatcher dispatcher, long time) {
    while (!dispatcher.hasStopped() && options.clock().millis() < time) {
      dispatcher.tick();
      LockSupport.parkNanos(TICK_NANOS);
    }
  }

  /** Stands in for the source, whose leases Lambda manages. It only records what is done. */
  private record BatchSource(String name, Set<String> done) implements Source {
    @Override
    public SourceLimits limits() {
      return SourceLimits.of(10_000, 1, Duration.ZERO);
    }

    @Override
    public List<Delivery> receive(int max) {
      return List.of();
    }

    @Override
    public List<Result> acknowledge(List<String> handles) {
      done.addAll(handles);
      return Collections.nCopies(handles.size(), Result.DONE);
    }

    @Override
    public List<Result> extend(List<Hold> holds) {
      return Collections.nCopies(holds.size(), Result.DONE);
    }

    @Override
    public List<Result> release(List<Hold> holds) {
      return extend(holds);
    }

    @Override
    public void redrive(List<Publisher.Outgoing> tickets) {
      throw new UnsupportedOperationException("a given batch has no queue");
    }

    @Override
    public Depth depth() {
      return new Depth(0, 0);
    }
  }
}
