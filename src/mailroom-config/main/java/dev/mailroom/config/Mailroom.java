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
 * The store, the topics and the workers of a config file, for Java code. Each connects when it is
 * first asked for. It is safe across threads.
 */
public final class Mailroom implements AutoCloseable {
  private final Wiring wiring;

  private Mailroom(Wiring wiring) {
    this.wiring = wiring;
  }

  /**
   * Reads a file with the process's environment, or throws {@link ConfigException}. With {@code
   * MAILROOM_LOCAL=true} the store is in memory and prints what happens, and nothing is sent.
   */
  public static Mailroom load(Path file) {
    return new Mailroom(Wiring.load(file));
  }

  /** Uses this store in place of the file's, and closes it in the end. Call it before all else. */
  public Mailroom useStore(Store store) {
    wiring.useStore(store);
    return this;
  }

  /** Has the last word on the options of every SQS queue from now on, such as its client. */
  public Mailroom adjustSqs(UnaryOperator<SqsConfig.Builder> adjustment) {
    wiring.adjustSqs(adjustment);
    return this;
  }

  /** Has the last word on the options of every worker's loop from now on, such as its mapper. */
  public Mailroom adjustLoops(Consumer<LoopOptions.Builder<?>> adjustment) {
    wiring.adjustLoops(adjustment);
    return this;
  }

  /** The store, whose outbox knows the file's topics. */
  public Store store() {
    return wiring.store();
  }

  /** Sends straight to a topic, without the outbox. */
  public Publisher publisher(String topic) {
    return wiring.publisher(topic);
  }

  /** A worker behind its schemas and its inbox, to run on any source. */
  public MessageIterator iterator(String worker) {
    return wiring.iterator(worker);
  }

  /** All the file's workers. Start them, and close them before you close this. */
  public Topology topology() {
    return wiring.topology();
  }

  /** As {@link #topology()}, with only these workers. */
  public Topology topology(List<String> workers) {
    return wiring.topology(workers);
  }

  /** Closes the store and every client. */
  @Override
  public void close() {
    wiring.close();
  }
}
