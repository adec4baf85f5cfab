package dev.mailroom.config.internal;

import dev.mailroom.Decoder;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Clients.RealServices;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.Text;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.PayloadStore;
import dev.mailroom.spi.Tracer;
import dev.mailroom.spi.Transport;
import dev.mailroom.spi.WorkerPool;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.store.Store;
import dev.mailroom.store.internal.failed.FailedRetention;
import dev.mailroom.store.spi.DocumentTransport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.PipelineServer;
import dev.mailroom.worker.Subscription;
import dev.mailroom.worker.Topic;
import dev.mailroom.worker.TopicSchema;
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
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the store, topics and workers of a config. Each connects when it is first used. */
public final class Wiring implements AutoCloseable {
  private final Config config;
  private final Clients clients;
  private final ConfigNames names;
  private final Map<String, Topic> topics = new HashMap<>();
  private Consumer<LoopOptions.Builder<?>> loopOptions = loop -> {};
  private @Nullable WorkerPool routePool;
  private boolean storeHasTopics;
  private final Optional<Tracer> tracer;

  private Wiring(Config config) {
    this.config = config;
    this.clients = new Clients(config);
    this.tracer = config.tracer.map(Supplier::get);
    this.names = new ConfigNames(config, this::transport);
  }

  /** Implements {@link dev.mailroom.config.Mailroom#load}. */
  public static Wiring load(Path file) {
    Wiring wiring = of(Config.read(file, System.getenv()));
    if (isLocal()) {
      wiring.useStore(new MemoryStore(event -> System.out.println(event.toJson()))).offline();
    }
    return wiring;
  }

  public static Wiring of(Config config) {
    return new Wiring(config);
  }

  /** Whether {@code MAILROOM_LOCAL} asks for embedded services. */
  public static boolean isLocal() {
    return isLocal(System.getenv("MAILROOM_LOCAL"));
  }

  /** A value such as "1" is refused, since taking it for false would use the real services. */
  static boolean isLocal(@Nullable String value) {
    if (value != null && !value.matches("(?i)true|false|")) {
      throw new ConfigException(
          "MAILROOM_LOCAL must be true or false, and not \"" + Text.oneLine(value) + "\"");
    }
    return Boolean.parseBoolean(value);
  }

  /** Uses this store instead of the one in the file. {@link #close} closes it. */
  public synchronized Wiring useStore(Store store) {
    if (clients.store != null) {
      throw new IllegalStateException("useStore must come before the store is first used");
    }
    clients.store = InboxStore.of(store);
    return this;
  }

  /** Overrides the options of each SQS queue that is opened from now on. */
  public synchronized Wiring adjustSqs(UnaryOperator<SqsConfig.Builder> adjustment) {
    UnaryOperator<SqsConfig.Builder> earlier = clients.sqsOptions;
    clients.sqsOptions = builder -> adjustment.apply(earlier.apply(builder));
    return this;
  }

  /** Overrides the loop options of each worker that is built from now on. */
  public synchronized Wiring adjustLoops(Consumer<LoopOptions.Builder<?>> adjustment) {
    loopOptions = loopOptions.andThen(adjustment);
    return this;
  }

  /** Keeps every topic that is not on SQS in memory, for a run that must stay on this machine. */
  public synchronized Wiring keepOnlySqs() {
    clients.realServices = RealServices.SQS_ALONE;
    return this;
  }

  /** Keeps the run on this machine as {@link #keepOnlySqs} does, and drops what is sent to SQS. */
  public synchronized Wiring offline() {
    clients.realServices = RealServices.NONE;
    return this;
  }

  /** Returns the server for the pipelines that the JVM cannot run, if the store has one. */
  public synchronized Optional<PipelineServer> pipelineServer() {
    return clients.store().unwrap(PipelineServer.class);
  }

  /** Returns the store, after adding the file's topics to its outbox. */
  public synchronized InboxStore store() {
    InboxStore store = clients.store();
    if (!storeHasTopics) {
      for (TopicConfig topic : config.topics()) {
        open(topic).addTo(store, config.isRead(topic));
      }
      names.declareTo(store.names());
      tracer.ifPresent(store.outbox()::traceWith);
      FailedRetention retention = StoreOutbox.of(store).relays().retention;
      for (String worker : config.workerNames()) {
        config.readBy(worker).forEach(from -> retention.cover(worker, from.topic()));
      }
      config.store.failedRetention().ifPresent(store::keepFailedFor);
      storeHasTopics = true;
    }
    return store;
  }

  public Config config() {
    return config;
  }

  public Transport transport(String topic) {
    return topic(topic).transport();
  }

  /** Returns what a topic's bodies pass through before a worker reads them. */
  public synchronized List<Decoder> decoders(String name) {
    Topic topic = openToRead(config.topic(name));
    return Stream.concat(Stream.ofNullable(topic.payloadStore()), topic.decoders().stream())
        .toList();
  }

  private synchronized Topic topic(String name) {
    return open(config.topic(name));
  }

  /** Returns the topic with its decoders, whose classes only a worker needs. */
  synchronized Topic openToRead(TopicConfig topic) {
    Topic opened = open(topic);
    return new Topic(
        topic.name(),
        opened.transport(),
        topic.schema(),
        topic.decoding().open(),
        opened.payloadStore());
  }

  /** Throws an {@link Outage} unless a topic can be published to. */
  public void verifyDestination(String topic) {
    Transport transport = transport(topic);
    transport.verify();
    Optional.ofNullable(topic(topic).payloadStore()).ifPresent(PayloadStore::verify);
    transport.unwrap(DocumentTransport.class).ifPresent(collection -> collection.verifyIn(store()));
  }

  /** Throws an {@link Outage} unless a topic answers, and returns warnings about its settings. */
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

  /** Returns the store's warnings. Throws an {@link Outage} if it is down or the names conflict. */
  public List<String> verifyStore() {
    store().verify();
    names.claim(store(), config.workerNames(), false);
    return store().warnings();
  }

  /** Throws unless the store can run a worker's pipelines and write its targets. It only reads. */
  public void verifyRoutes(String worker) {
    config.worker(worker).routes().forEach(route -> route.verify(store(), pipelineServer()));
  }

  /** Checks the file's names and records them in the store, as starting a topology does. */
  public void claimNames() {
    names.claim(store(), config.workerNames(), true);
  }

  /** Creates what the store and the targets lack, and returns a line of text for each item. */
  public List<String> createStore() {
    return store().create(config.targets());
  }

  /** Creates what a topic lacks, and returns a line of text for each item. */
  public List<String> createTopic(String topic) {
    Transport transport = transport(topic);
    List<String> lines = new ArrayList<>(transport.create(Set.copyOf(config.channels().of(topic))));
    lines.addAll(config.topic(topic).definition().create(transport));
    return lines;
  }

  /** Returns a publisher that checks the topic's schema and sends without using the outbox. */
  public synchronized Publisher publisher(String topic) {
    return open(config.topic(topic)).publisher();
  }

  /** Creates the clients that need no connection yet, so that a SnapStart snapshot holds them. */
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
   * Returns a worker with its schema checks and its inbox, to run on any source. A message's topic
   * selects the subscription, and an unknown topic selects the first one.
   */
  public synchronized MessageIterator iterator(String name) {
    Worker worker = worker(name);
    Map<String, MessageIterator> byTopic = new LinkedHashMap<>();
    for (Subscription one : worker.subscriptions()) {
      byTopic.computeIfAbsent(
          one.topic(),
          topic -> worker.iterator(openToRead(config.topic(topic)), one.channel(), store()));
    }
    return new TopicSwitch(byTopic);
  }

  /** Sets a worker's loop options on a builder. It connects to nothing. */
  public synchronized <B extends LoopOptions.Builder<B>> B configure(String name, B loop) {
    WorkerConfig worker = config.worker(name);
    // Routes only wait for the store, so together they can use its full concurrency. A user's class
    // may call a service that a thousand threads would overload.
    if (worker.code().isEmpty()) {
      loop.share(routePool());
    }
    tracer.ifPresent(loop::intercept);
    loopOptions.accept(worker.configure(loop.worker(name)));
    return loop;
  }

  /** Returns all the file's workers. The caller starts them, and closes them before this object. */
  public Topology topology() {
    return topology(config.workerNames());
  }

  public synchronized Topology topology(List<String> workers) {
    workers.forEach(config::worker);
    InboxStore store = store();
    Topology.Builder topology = Topology.builder(store);
    for (TopicConfig topic : config.topics()) {
      boolean isRead =
          workers.stream()
              .anyMatch(name -> config.worker(name).topicNames().contains(topic.name()));
      topology.topic(isRead ? openToRead(topic) : open(topic));
    }
    workers.stream().distinct().forEach(name -> topology.worker(worker(name)));
    return topology.beforeStart(() -> names.claim(store, workers, true)).build();
  }

  @Override
  public synchronized void close() {
    clients.close();
  }

  private WorkerPool routePool() {
    InboxStore store = clients.store;
    int concurrency =
        store == null
            ? config.store.chosen().definition().usefulConcurrency()
            : store.usefulConcurrency();
    if (routePool == null || routePool.concurrency() != concurrency) {
      routePool = new WorkerPool("routes", concurrency, Thread::new);
    }
    return routePool;
  }

  private Worker worker(String name) {
    Worker worker = config.worker(name).open(store(), pipelineServer());
    // A store in memory does not know a table's keys, so the inbox is told of compound ones.
    for (String target : config.store.targets().keySet()) {
      String[] keys = config.store.docIdFields(target).toArray(String[]::new);
      if (keys.length > 1 && config.worker(name).code().isPresent()) {
        worker = worker.inbox(inbox -> inbox.withDocIdField(target, keys));
      }
    }
    return worker.options(configure(name, LoopOptions.builder()).build());
  }

  private Topic open(TopicConfig topic) {
    return topics.computeIfAbsent(
        topic.name(),
        name -> {
          // A schema describes decoded bodies, so an encoded topic has it only for reading.
          TopicSchema schema = topic.decoding().decoders().isEmpty() ? topic.schema() : null;
          Topic opened = new Topic(name, clients.open(topic), schema);
          return clients.payloadStore(topic).map(opened::withLargePayloads).orElse(opened);
        });
  }
}
