package dev.mailroom.sqs;

import dev.mailroom.MessageIterator;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.Stalled;
import dev.mailroom.consume.State;
import dev.mailroom.sqs.internal.QueueClient;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Polls an SQS queue and runs an iterator on each message.
 *
 * <pre>{@code
 * SqsProcessor processor =
 *     SqsProcessor.create(message -> ship(message.body()), SqsConfig.forQueue("orders").build());
 * processor.startProcessingQueue();
 * Runtime.getRuntime().addShutdownHook(new Thread(processor::close));
 * }</pre>
 *
 * <p>It is thread-safe, and installs no shutdown hook of its own.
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

  /** Stops polling and returns at once. Messages that were already requested are still handled. */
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

  /** Returns why the process needs a restart, for a liveness check. An outage is not a reason. */
  public Optional<String> whyStuck() {
    return loop.whyStuck();
  }

  /** Returns why it is not taking messages, such as a deleted queue, for a readiness check. */
  public Optional<String> whyNotReady() {
    return loop.whyNotReady();
  }

  /** Checks that the queue answers and the store accepts its names, or throws an {@code Outage}. */
  public void verifyQueue() {
    loop.verify();
  }

  /** Whether this processor holds nothing and SQS counts no message, hidden or not. */
  public boolean isDrained() {
    return loop.isDrained();
  }

  /**
   * Finishes or releases every message within {@code shutdownTimeout}. It waits for a long poll to
   * end, because SQS would hide the messages that an abandoned poll takes.
   */
  @Override
  public void close() {
    loop.close();
    queue.close();
  }
}
