package dev.mailroom.config.internal;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.files.YamlFile;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.spi.Tracer;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.Subscription;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A config file that has been read and checked without contacting any server. */
public final class Config {
  final StoreConfig store;
  private final Map<String, TopicConfig> topics = new LinkedHashMap<>();
  private final Map<String, WorkerConfig> workers = new LinkedHashMap<>();

  /** Present if the file asks for spans. */
  final Optional<Supplier<Tracer>> tracer;

  private Config(Section root) {
    tracer = root.optional("tracing").filter(Setting::flag).map(Kinds::tracer);
    store = StoreConfig.read(root.required("store"));
    Map<String, TopicKind> kinds = Kinds.ofTopics();
    entries(root.required("topics"))
        .forEach((name, topic) -> topics.put(name, TopicConfig.read(name, topic, kinds)));
    Map<String, Setting> listed = root.read("workers", Map.of(), Config::entries);
    listed.forEach((name, one) -> workers.put(name, WorkerConfig.read(name, one, store, topics)));
    SubscriptionCheck.check(workers.values(), store);
    topics.values().forEach(topic -> topic.checkNewChannels(channels().read(topic.name())));
  }

  /** Reads a file and fills in each {@code ${NAME}}, or throws {@link ConfigException}. */
  public static Config read(Path file, Map<String, String> variables) {
    Setting root = new YamlFile(file, variables).read();
    Setting misplaced = root.map().get("targets");
    if (misplaced != null) {
      throw misplaced.error("targets belongs under store; indent it there");
    }
    return new Config(root.section(List.of("store", "topics", "workers", "tracing")));
  }

  public List<String> workerNames() {
    return List.copyOf(workers.keySet());
  }

  /** Returns the names, not the URLs, of the topics' SQS queues. */
  public List<String> queueNames() {
    return topicNames().stream().flatMap(topic -> queueNames(topic).stream()).distinct().toList();
  }

  public List<String> queueNames(String topic) {
    var queues = topic(topic).definition().sqsQueues();
    return queues.map(all -> all.map(Address::name).all()).orElse(List.of());
  }

  /** Checks what only a run needs: the URLs, the classes, and that the store suits the topics. */
  public void check() {
    store.describe();
    checkDocumentsAreHeld();
    checkPipelinesCanRun();
    topics().forEach(topic -> topic.definition().check(store.chosen().kind(), isRead(topic)));
    topics().forEach(topic -> topic.decoding().check());
    var transactionType = store.chosen().definition().transactionType();
    workers
        .values()
        .forEach(worker -> worker.code().ifPresent(code -> code.check(transactionType)));
  }

  /** Returns the SQL that creates the store's tables. It needs no URL. */
  public String schemaSql() {
    return store.schemaSql();
  }

  /** Returns a summary of the store and the workers, for {@code check} to print. */
  public List<String> describe() {
    List<String> lines = new ArrayList<>(List.of("store: " + store.describe()));
    workers.values().forEach(worker -> lines.addAll(worker.describe()));
    return lines;
  }

  /** Returns the topology as a Mermaid flowchart. It needs no URL and no worker class. */
  public String graph() {
    return Graph.of(topics.values(), workers.values());
  }

  public List<String> topicNames() {
    return List.copyOf(topics.keySet());
  }

  public TopicDefinition definitionOf(String topic) {
    return topic(topic).definition();
  }

  /** Returns the names of a topic's decoders in their order, with "s3" for large payloads. */
  public List<String> encodingsOf(String topic) {
    DecodingConfig decoding = topic(topic).decoding();
    return Stream.concat(
            decoding.largePayloads().stream().map(store -> "s3"),
            decoding.decoders().stream().map(Setting::text))
        .toList();
  }

  public List<Subscription> readBy(String worker) {
    return worker(worker).from().stream()
        .map(one -> new Subscription(one.topic().name(), one.channel()))
        .toList();
  }

  /** Returns the targets of a worker's routes. */
  public List<Target> writtenBy(String worker) {
    return worker(worker).targets().distinct().toList();
  }

  public Channels channels() {
    return new Channels(this);
  }

  /** Returns the topics that a worker is known to publish to. */
  public List<String> publishedBy(String worker) {
    return worker(worker).publishes();
  }

  /** Returns the targets of the routes and those that are listed under {@code store}. */
  public List<Target> targets() {
    List<Target> all = new ArrayList<>();
    workers.values().forEach(worker -> worker.targets().forEach(all::add));
    store.targets().keySet().forEach(name -> all.add(new Target(name, store.docIdFields(name))));
    return all.stream().distinct().toList();
  }

  Collection<WorkerConfig> workers() {
    return workers.values();
  }

  /** Throws if the file needs documents, and the chosen store holds none. */
  void checkDocumentsAreHeld() {
    for (WorkerConfig worker : workers.values()) {
      worker.routes().stream()
          .filter(route -> route.target() != null)
          .forEach(
              route ->
                  store.checkHoldsDocuments(
                      route.setting(),
                      "a route can publish but cannot have a target; write your tables in a worker with a class"));
    }
    store
        .section()
        .optional("targets")
        .ifPresent(targets -> store.checkHoldsDocuments(targets, "it cannot have targets"));
    for (TopicConfig topic : topics.values()) {
      if (topic
          .definition()
          .collection()
          .filter(TopicDefinition.Collection::isInStore)
          .isPresent()) {
        store.checkHoldsDocuments(
            store.section().whole(),
            "the collection of the topic \"" + topic.name() + "\" needs a mongodb of its own");
      }
    }
  }

  void checkPipelinesCanRun() {
    if (!store.chosen().definition().runsPipelines()) {
      workers.values().forEach(worker -> worker.routes().forEach(RouteConfig::checkRunsInJvm));
    }
  }

  Collection<TopicConfig> topics() {
    return topics.values();
  }

  boolean isRead(TopicConfig topic) {
    return !channels().read(topic.name()).isEmpty();
  }

  TopicConfig topic(String name) {
    return find("topic", name, topics);
  }

  WorkerConfig worker(String name) {
    return find("worker", name, workers);
  }

  private static Map<String, Setting> entries(Setting setting) {
    Map<String, Setting> entries = setting.map();
    if (entries.isEmpty()) {
      throw setting.error(setting.name() + " needs at least one entry");
    }
    return entries;
  }

  private static <T> T find(String kind, String name, Map<String, T> known) {
    T found = known.get(name);
    if (found == null) {
      throw new ConfigException(Suggestions.unknown(kind, name, known.keySet()));
    }
    return found;
  }
}
