package dev.mailroom.config;

import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher;
import dev.mailroom.aws.SendRules;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.pipeline.PipelineServer;
import dev.mailroom.sns.SnsTopic;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.Store;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A config file's store, topics and workers, for Java code. Each connects when it is first asked
 * for.
 */
public final class Mailroom implements AutoCloseable {
  private final Config config;
  private final Map<String, Publisher> publishers = new HashMap<>();
  private final List<Runnable> closers = new ArrayList<>();
  private UnaryOperator<SqsConfig.Builder> sqsOptions = UnaryOperator.identity();
  private Set<TopicConfig.Kind> unreachable = Set.of();
  private @Nullable Store store;
  private boolean storeHasTopics;

  private Mailroom(Config config) {
    this.config = config;
  }

  /**
   * Reads a file with the process's environment, or throws {@link ConfigException}. With {@code
   * MAILROOM_LOCAL=true} the store is in memory and prints what happens, and nothing is sent.
   */
  public static Mailroom load(Path file) {
    Mailroom mailroom = of(Config.read(file, System.getenv()));
    if (isLocal()) {
      mailroom.useStore(new MemoryStore(event -> System.out.println(event.toJson()))).offline();
    }
    return mailroom;
  }

  public static Mailroom of(Config config) {
    return new Mailroom(config);
  }

  /** Whether {@code MAILROOM_LOCAL} asks for embedded services. */
  public static boolean isLocal() {
    return Boolean.parseBoolean(System.getenv("MAILROOM_LOCAL"));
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

  /** Drops what is sent to SNS from now on, for a run that must stay on this machine. */
  public synchronized Mailroom withoutSns() {
    unreachable = Set.of(TopicConfig.Kind.SNS);
    return this;
  }

  /** Drops what is sent to SQS and SNS from now on, and makes no client for them. */
  public synchronized Mailroom offline() {
    unreachable = Set.of(TopicConfig.Kind.SNS, TopicConfig.Kind.SQS);
    return this;
  }

  /** What runs the pipelines that the JVM cannot, if the store is MongoDB. */
  public Optional<PipelineServer> pipelineServer() {
    return store() instanceof MongoStore mongo ? Optional.of(mongo.pipelines()) : Optional.empty();
  }

  /** The store, whose outbox knows the file's topics. */
  public synchronized Store store() {
    if (store == null) {
      store = config.store.open();
    }
    if (!storeHasTopics) {
      for (TopicConfig topic : config.topics()) {
        if (topic.kind() == TopicConfig.Kind.COLLECTION) {
          store.outbox().addCollectionTopic(topic.name(), topic.address());
        } else {
          store.outbox().addTopic(topic.name(), topic(topic.name()));
        }
      }
      storeHasTopics = true;
    }
    return store;
  }

  /** Sends straight to a topic, without the outbox. */
  public synchronized Publisher topic(String name) {
    return publishers.computeIfAbsent(name, unused -> newPublisher(config.topic(name)));
  }

  /**
   * Makes now the clients that need no connection yet, as a SnapStart snapshot should hold them.
   */
  public synchronized void makeClients() {
    config.topics().forEach(topic -> topic(topic.name()));
    if (store == null && config.store.isDynamoDb()) {
      config.checkRunsInJvm();
      store();
    }
  }

  public List<String> workerNames() {
    return config.workerNames();
  }

  /** The name of the topic that a worker reads. */
  public String topicOf(String worker) {
    return config.worker(worker).from().name();
  }

  /** A worker's routes behind their inbox, to run on any source. */
  public MessageIterator iterator(String worker) {
    WorkerConfig routes = config.worker(worker);
    return routes.toIterator(store(), pipelineServer());
  }

  /** Sets a worker's loop options on a builder. It connects to nothing. */
  public synchronized <B extends LoopOptions.Builder<B>> B configure(String worker, B loop) {
    int concurrency = store == null ? config.store.usefulConcurrency() : store.usefulConcurrency();
    return config.worker(worker).configure(loop.concurrency(concurrency));
  }

  /** A new poller for a worker, which the caller starts, and closes before closing this. */
  public synchronized SqsProcessor processor(String worker) {
    if (unreachable.contains(TopicConfig.Kind.SQS)) {
      throw new ConfigException(
          "a poller would delete real messages that are only kept in memory; unset MAILROOM_LOCAL, or use `mailroom run --local`");
    }
    MessageIterator iterator = iterator(worker);
    return SqsProcessor.create(
        iterator, sqsOptions.apply(configure(worker, config.worker(worker).from().sqs())).build());
  }

  @Override
  public synchronized void close() {
    closers.forEach(Runnable::run);
    if (store != null) {
      store.close();
    }
  }

  private Publisher newPublisher(TopicConfig topic) {
    if (unreachable.contains(topic.kind())) {
      return new Dropping(topic.kind() == TopicConfig.Kind.SNS ? SendRules.SNS : SendRules.SQS);
    }
    return switch (topic.kind()) {
      case COLLECTION -> new CollectionPublisher(this::store, topic.name());
      case SNS -> {
        SnsTopic sns = new SnsTopic(topic.address());
        closers.add(sns::close);
        yield sns;
      }
      case SQS -> {
        SqsQueue queue = new SqsQueue(sqsOptions.apply(topic.sqs()).build());
        closers.add(queue::close);
        yield queue.publisher();
      }
    };
  }

  /** Objects to what the real one would, and sends nothing. */
  private record Dropping(SendRules rules) implements Publisher {
    @Override
    public Optional<String> objection(Outgoing message) {
      return rules.objection(message);
    }

    @Override
    public Receipt publish(List<Outgoing> messages) {
      return new Receipt(messages, null);
    }
  }
}
