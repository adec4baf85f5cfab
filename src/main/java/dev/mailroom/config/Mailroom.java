package dev.mailroom.config;

import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.Store;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A config file's store, topics and workers, for Java code. Each connects when it is first asked
 * for.
 */
public final class Mailroom implements AutoCloseable {
  private final Config config;
  private final Map<String, SqsQueue> queues = new HashMap<>();
  private UnaryOperator<SqsConfig.Builder> sqsOptions = UnaryOperator.identity();
  private @Nullable Store store;

  private Mailroom(Config config) {
    this.config = config;
  }

  /** Reads a file with the process's environment, or throws {@link ConfigException}. */
  public static Mailroom load(Path file) {
    return of(Config.read(file, System.getenv()));
  }

  public static Mailroom of(Config config) {
    return new Mailroom(config);
  }

  /** Uses this store in place of the file's, and closes it in the end. */
  public synchronized Mailroom useStore(Store store) {
    if (this.store != null) {
      throw new IllegalStateException("useStore must come before the store is first used");
    }
    this.store = store;
    return this;
  }

  /** Has the last word on the options of every queue from now on, such as its client. */
  public synchronized Mailroom adjustSqs(UnaryOperator<SqsConfig.Builder> adjustment) {
    UnaryOperator<SqsConfig.Builder> earlier = sqsOptions;
    sqsOptions = builder -> adjustment.apply(earlier.apply(builder));
    return this;
  }

  public synchronized Store store() {
    if (store == null) {
      store = config.store.open();
    }
    return store;
  }

  /** Sends straight to a topic. */
  public synchronized Publisher topic(String name) {
    return queues
        .computeIfAbsent(
            name, unused -> new SqsQueue(sqsOptions.apply(config.topic(name).sqs()).build()))
        .publisher();
  }

  public List<String> workerNames() {
    return config.workerNames();
  }

  /** A worker's routes behind their inbox, to run on any source. */
  public MessageIterator iterator(String worker) {
    WorkerConfig routes = config.worker(worker);
    return routes.toIterator(
        store(),
        store() instanceof MongoStore mongo ? Optional.of(mongo.pipelines()) : Optional.empty());
  }

  /** A new poller for a worker, which the caller starts, and closes before closing this. */
  public synchronized SqsProcessor processor(String worker) {
    WorkerConfig routes = config.worker(worker);
    MessageIterator iterator = iterator(worker);
    SqsConfig.Builder sqs = routes.from().sqs().concurrency(store().usefulConcurrency());
    return SqsProcessor.create(iterator, sqsOptions.apply(routes.configure(sqs)).build());
  }

  @Override
  public synchronized void close() {
    queues.values().forEach(SqsQueue::close);
    if (store != null) {
      store.close();
    }
  }
}
