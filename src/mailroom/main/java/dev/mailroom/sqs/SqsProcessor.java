package dev.mailroom.sqs;

import dev.mailroom.MessageIterator;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.Stalled;
import dev.mailroom.consume.State;
import dev.mailroom.sqs.internal.QueueClient;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Polls an SQS queue and runs an iterator on each message. It is safe across threads, and installs
 * no shutdown hook: call {@link #close} from your own.
 */
public final class SqsProcessor implements AutoCloseable {
  private final QueueClient queue;
  private final ConsumerLoop loop;

  private SqsProcessor(MessageIterator iterator, SqsConfig config) {
    this.queue = new QueueClient(config);
    this.loop = new ConsumerLoop(queue.source(), iterator, config.loop());
  }

  /** Makes a processor that has not started, and has asked SQS nothing yet. */
  public static SqsProcessor create(MessageIterator iterator, SqsConfig config) {
    return new SqsProcessor(
        Objects.requireNonNull(iterator, "iterator"), Objects.requireNonNull(config, "config"));
  }

  /** Adds a listener for the {@link Stalled} event. */
  public void onError(Consumer<Throwable> listener) {
    loop.onError(listener);
  }

  /** Starts polling and returns. A second start does nothing; a start after a stop resumes. */
  public void startProcessingQueue() {
    loop.start();
  }

  /**
   * Stops fetching and returns at once. What was received, a poll in flight included, is handled.
   */
  public void stopAfterCurrentBatch() {
    loop.stop();
  }

  /** Waits until a stop is complete, deletes included, and says whether it is. */
  public boolean awaitStop(Duration timeout) throws InterruptedException {
    return loop.awaitStop(timeout);
  }

  /** Fetches and starts nothing for this long from now. Zero ends a pause. */
  public void pause(Duration duration) {
    loop.pause(duration);
  }

  public State state() {
    return loop.state();
  }

  /**
   * Throws an {@link dev.mailroom.Outage} that names the cause unless the queue answers, and the
   * store accepts its names.
   */
  public void verifyQueue() {
    loop.verify();
  }

  /** Whether this processor holds nothing and SQS counts no message, hidden or not. */
  public boolean isDrained() {
    return loop.isDrained();
  }

  /**
   * Finishes or releases everything within {@code shutdownTimeout}. It waits out a long poll in
   * flight, because SQS would hide whatever an abandoned one takes.
   */
  @Override
  public void close() {
    loop.close();
    queue.close();
  }
}
