package dev.mailroom.config.internal;

import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Clients.Reach;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.spi.Transport;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.store.Store;
import dev.mailroom.store.spi.DocumentTransport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.PipelineServer;
import dev.mailroom.worker.Subscription;
import dev.mailroom.worker.Topic;
import dev.mailroom.worker.Topology;
import dev.mailroom.worker.Worker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Builds the store, the topics and the workers of a config. Each connects when it is first asked
 * for.
 */
public final class Wiring implements AutoCloseable {
  private final Config config;
  private final Clients clients;
  private final ConfigNames names;
  private final Map<String, Topic> topics = new HashMap<>();
  private Consumer<LoopOptions.Builder<?>> loopOptions = loop -> {};
  private boolean storeHasTopics;

  private Wiring(Config config) {
    this.config = config;
    this.clients = new Clients(config);
    this.names = new ConfigNames(config, this::transport);
  }

  /**
   * Reads a file with the process's environment, or throws {@link ConfigException}. With {@code
   * MAILROOM_LOCAL=true} the store is in memory and prints what happens, and nothing is sent.
   */
  public static Wiring load(Path file) {
    Wiring mailroom = of(Config.read(file, System.getenv()));
    if (isLocal()) {
      mailroom.useStore(new MemoryStore(event -> System.out.println(event.toJson()))).offline();
    }
    return mailroom;
  }

  public static Wiring of(Config config) {
    return new Wiring(config);
  }

  /** Whether {@code MAILROOM_LOCAL} asks for embedded services. */
  public static boolean isLocal() {
    return Boolean.parseBoolean(System.getenv("MAILROOM_LOCAL"));
  }

  /** Uses this store in place of the file's, and closes it in the end. */
  public synchronized Wiring useStore(Store store) {
    if (clients.store != null) {
      throw new IllegalStateException("useStore must come before the store is first used");
    }
    clients.store = InboxStore.of(store);
    return this;
  }

  /** Has the last word on the options of every SQS queue from now on, such as its client. */
  public synchronized Wiring adjustSqs(UnaryOperator<SqsConfig.Builder> adjustment) {
    UnaryOperator<SqsConfig.Builder> earlier = clients.sqsOptions;
    clients.sqsOptions = builder -> adjustment.apply(earlier.apply(builder));
    return this;
  }

  /** Has the last word on the options of every worker's loop from now on, such as its mapper. */
  public synchronized Wiring adjustLoops(Consumer<LoopOptions.Builder<?>> adjustment) {
    loopOptions = loopOptions.andThen(adjustment);
    return this;
  }

  /** Keeps every topic but those on SQS in memory, for a run that must stay on this machine. */
  public synchronized Wiring sqsAlone() {
    clients.reach = Reach.SQS_ALONE;
    return this;
  }

  /** As {@link #sqsAlone}, and what is sent to SQS is dropped. */
  public synchronized Wiring offline() {
    clients.reach = Reach.NONE;
    return this;
  }

  /** What runs the pipelines that the JVM cannot, if the store is MongoDB. */
  public synchronized Optional<PipelineServer> pipelineServer() {
    return clients.store().unwrap(PipelineServer.class);
  }

  /** The store, whose outbox knows the file's topics. */
  public synchronized InboxStore store() {
    InboxStore store = clients.store();
    if (!storeHasTopics) {
      for (TopicConfig topic : config.topics()) {
        open(topic).addTo(store, config.isRead(topic));
      }
      names.stateTo(store.names());
      storeHasTopics = true;
    }
    return store;
  }

  public Config config() {
    return config;
  }

  /** What carries a topic, for tools. */
  public synchronized Transport transport(String topic) {
    return open(config.topic(topic)).transport();
  }

  /** Throws an {@link Outage} unless a topic can be published to. */
  public void verifyDestination(String topic) {
    Transport transport = transport(topic);
    transport.verify();
    transport.unwrap(DocumentTransport.class).ifPresent(collection -> collection.verifyIn(store()));
  }

  /** Throws an {@link Outage} unless a topic answers, and gives warnings on its settings. */
  public List<String> verifyTopic(String topic) {
    verifyDestination(topic);
    Transport transport = transport(topic);
    config.channels().read(topic).forEach(transport::verifyReading);
    List<String> warnings = new ArrayList<>(transport.warnings());
    warnings.addAll(config.topic(topic).definition().verify(transport));
    for (WorkerConfig worker : config.channels().readers(topic)) {
      if (worker.publishes().contains(topic)) {
        warnings.add(
            "the worker %s reads it and publishes to it, so make sure that each chain of messages ends"
                .formatted(worker.name()));
      }
    }
    return warnings;
  }

  /** Throws an {@link Outage} unless the store answers and agrees with the file's names. */
  public List<String> verifyStore() {
    store().verify();
    names.claim(store(), config.workerNames(), false);
    return store().warnings();
  }

  /**
   * Throws unless the store can run a worker's pipelines and write its targets. It changes nothing.
   */
  public void verifyRoutes(String worker) {
    config.worker(worker).routes().forEach(route -> route.verify(store(), pipelineServer()));
  }

  /** Checks the file's names and records them in the store, as starting a topology does. */
  public void claimNames() {
    names.claim(store(), config.workerNames(), true);
  }

  /** Makes what is missing of the store and the targets, and tells of each thing in a line. */
  public List<String> createStore() {
    return store().create(config.targets());
  }

  /** Makes what is missing of a topic, and tells of each thing in a line. */
  public List<String> createTopic(String topic) {
    Transport transport = transport(topic);
    List<String> lines = new ArrayList<>(transport.create(Set.copyOf(config.channels().of(topic))));
    lines.addAll(config.topic(topic).definition().create(transport));
    return lines;
  }

  /** Sends straight to a topic, without the outbox. */
  public synchronized Publisher publisher(String topic) {
    return open(config.topic(topic)).publisher();
  }

  /**
   * Makes now the clients that need no connection yet, as a SnapStart snapshot should hold them.
   */
  public synchronized void makeClients() {
    config.topics().stream()
        .filter(topic -> topic.definition().opensWithoutConnecting())
        .forEach(this::open);
    if (clients.store == null && config.store.chosen().definition().opensWithoutConnecting()) {
      config.checkPipelinesCanRun();
      clients.store();
    }
  }

  /**
   * A worker behind its schemas and its inbox, to run on any source. A message's topic picks the
   * subscription, and any other name picks the first.
   */
  public synchronized MessageIterator iterator(String name) {
    Worker worker = worker(name);
    Map<String, MessageIterator> byTopic = new LinkedHashMap<>();
    for (Subscription one : worker.subscriptions()) {
      byTopic.computeIfAbsent(
          one.topic(), topic -> worker.iterator(open(config.topic(topic)), one.channel(), store()));
    }
    return new TopicSwitch(byTopic);
  }

  /** Sets a worker's loop options on a builder. It connects to nothing. */
  public synchronized <B extends LoopOptions.Builder<B>> B configure(String name, B loop) {
    WorkerConfig worker = config.worker(name);
    // Routes only wait for the store, but a class may call what a thousand threads would swamp.
    if (worker.code().isEmpty()) {
      InboxStore store = clients.store;
      loop.concurrency(
          store == null
              ? config.store.chosen().definition().usefulConcurrency()
              : store.usefulConcurrency());
    }
    loopOptions.accept(worker.configure(loop.worker(name)));
    return loop;
  }

  /** All the file's workers. The caller starts them, and closes them before closing this. */
  public Topology topology() {
    return topology(config.workerNames());
  }

  /** As {@link #topology()}, with only these workers. */
  public synchronized Topology topology(List<String> workers) {
    workers.forEach(config::worker);
    InboxStore store = store();
    Topology.Builder topology = Topology.builder(store);
    config.topics().forEach(topic -> topology.topic(open(topic)));
    workers.stream().distinct().forEach(name -> topology.worker(worker(name)));
    return topology.beforeStart(() -> names.claim(store, workers, true)).build();
  }

  @Override
  public synchronized void close() {
    clients.close();
  }

  private Worker worker(String name) {
    return config
        .worker(name)
        .open(store(), pipelineServer())
        .options(configure(name, LoopOptions.builder()).build());
  }

  private Topic open(TopicConfig topic) {
    return topics.computeIfAbsent(
        topic.name(), name -> new Topic(name, clients.open(topic), topic.schema()));
  }
}
