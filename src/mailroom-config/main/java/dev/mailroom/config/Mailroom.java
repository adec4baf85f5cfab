package dev.mailroom.config;

import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.store.Store;
import dev.mailroom.worker.Topology;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Gives Java code the store, the topics and the workers of a config file. Each of them connects
 * when it is first used. This class is thread-safe.
 *
 * <pre>{@code
 * try (Mailroom mailroom = Mailroom.load(Path.of("mailroom.yaml"));
 *     Topology workers = mailroom.topology()) {
 *   workers.start();
 *   shutdown.await();
 * }
 * }</pre>
 *
 * <p>A method that takes the name of a topic or a worker throws {@link ConfigException} if the file
 * has no such name.
 */
public final class Mailroom implements AutoCloseable {
  private final Wiring wiring;

  private Mailroom(Wiring wiring) {
    this.wiring = wiring;
  }

  /**
   * Reads a config file and fills in its variables from the environment. With {@code
   * MAILROOM_LOCAL=true} the store is in memory and prints what happens, and nothing is sent.
   *
   * @throws ConfigException if the file is missing or invalid
   */
  public static Mailroom load(Path file) {
    return new Mailroom(Wiring.load(file));
  }

  /**
   * Uses this store instead of the one in the file. {@link #close} closes it.
   *
   * @throws IllegalStateException if a store is already in use
   */
  public Mailroom useStore(Store store) {
    wiring.useStore(store);
    return this;
  }

  /** Overrides the options, such as the client, of each SQS queue that is opened from now on. */
  public Mailroom adjustSqs(UnaryOperator<SqsConfig.Builder> adjustment) {
    wiring.adjustSqs(adjustment);
    return this;
  }

  /** Overrides the loop options, such as the mapper, of each worker that is built from now on. */
  public Mailroom adjustLoops(Consumer<LoopOptions.Builder<?>> adjustment) {
    wiring.adjustLoops(adjustment);
    return this;
  }

  /** Returns the store. Its outbox can publish to every topic in the file. */
  public Store store() {
    return wiring.store();
  }

  /** Returns a publisher that checks the topic's schema and sends without using the outbox. */
  public Publisher publisher(String topic) {
    return wiring.publisher(topic);
  }

  /** Returns a worker with its schema checks and its inbox, ready to run on any source. */
  public MessageIterator iterator(String worker) {
    return wiring.iterator(worker);
  }

  /** Returns all the file's workers, not yet started. Close them before you close this object. */
  public Topology topology() {
    return wiring.topology();
  }

  /** Returns a topology of only these workers, not yet started. */
  public Topology topology(List<String> workers) {
    return wiring.topology(workers);
  }

  /** Closes the store and every client. */
  @Override
  public void close() {
    wiring.close();
  }
}
