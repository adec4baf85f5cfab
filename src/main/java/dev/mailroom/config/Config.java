package dev.mailroom.config;

import dev.mailroom.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A config file that has been read and checked, without asking any server. */
public final class Config {
  final StoreConfig store;
  private final Map<String, TopicConfig> topics = new LinkedHashMap<>();
  private final Map<String, WorkerConfig> workers = new LinkedHashMap<>();

  private Config(Section root) {
    store = StoreConfig.read(root.required("store"));
    entries(root.required("topics"))
        .forEach((name, topic) -> topics.put(name, TopicConfig.read(name, topic)));
    root.optional("workers")
        .map(Config::entries)
        .orElse(Map.of())
        .forEach((name, worker) -> add(WorkerConfig.read(name, worker, store, topics)));
  }

  /**
   * Reads a file, filling {@code ${NAME}} from the variables, or throws {@link ConfigException}.
   */
  public static Config read(Path file, Map<String, String> variables) {
    Setting root = new YamlFile(file, variables).read();
    Setting misplaced = root.map().get("targets");
    if (misplaced != null) {
      throw misplaced.error("targets belongs under store; indent it there");
    }
    return new Config(root.section(List.of("store", "topics", "workers")));
  }

  public List<String> workerNames() {
    return List.copyOf(workers.keySet());
  }

  /** The bare names of the topics' SQS queues. */
  public List<String> queueNames() {
    return topics.values().stream()
        .filter(topic -> topic.kind() == TopicConfig.Kind.SQS)
        .map(topic -> topic.sqs().build().queueName())
        .distinct()
        .toList();
  }

  /** What the file sets up, in lines for people. This checks that the store can serve it, too. */
  public List<String> describe() {
    if (store.isDynamoDb()) {
      checkRunsInJvm();
    }
    List<String> lines = new ArrayList<>();
    lines.add("store: " + store.describe());
    for (WorkerConfig worker : workers.values()) {
      lines.add("worker %s: from %s".formatted(worker.name(), worker.from().name()));
      worker.routes().forEach(route -> lines.add("  " + route.describe()));
    }
    return lines;
  }

  public boolean isQueue(String topic) {
    return topic(topic).kind() == TopicConfig.Kind.SQS;
  }

  void checkRunsInJvm() {
    workers.values().forEach(worker -> worker.routes().forEach(RouteConfig::checkRunsInJvm));
  }

  Collection<TopicConfig> topics() {
    return topics.values();
  }

  TopicConfig topic(String name) {
    return find("topic", name, topics);
  }

  WorkerConfig worker(String name) {
    return find("worker", name, workers);
  }

  private void add(WorkerConfig worker) {
    for (WorkerConfig other : workers.values()) {
      if (other.from().isSameQueueAs(worker.from())) {
        throw worker
            .section()
            .required("from")
            .error(
                ("the workers \"%s\" and \"%s\" read one queue, so each would miss what the other takes;"
                        + " give each its own queue, or put their routes in one worker")
                    .formatted(other.name(), worker.name()));
      }
    }
    workers.put(worker.name(), worker);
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
      throw new ConfigException(
          "unknown %s \"%s\"; %s".formatted(kind, name, Text.suggestion(name, known.keySet())));
    }
    return found;
  }
}
