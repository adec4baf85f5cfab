package dev.mailroom.config;

import dev.mailroom.Text;
import java.nio.file.Path;
import java.util.ArrayList;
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
    entries(root.required("workers"))
        .forEach((name, worker) -> add(WorkerConfig.read(name, worker, topics)));
  }

  /**
   * Reads a file, filling {@code ${NAME}} from the variables, or throws {@link ConfigException}.
   */
  public static Config read(Path file, Map<String, String> variables) {
    return new Config(
        new YamlFile(file, variables).read().section(List.of("store", "topics", "workers")));
  }

  public List<String> workerNames() {
    return List.copyOf(workers.keySet());
  }

  /** The bare names of the topics' SQS queues. */
  public List<String> queueNames() {
    return topics.values().stream()
        .map(topic -> topic.sqs().build().queueName())
        .distinct()
        .toList();
  }

  /** What the file sets up, in lines for people. This checks the store's address too. */
  public List<String> describe() {
    List<String> lines = new ArrayList<>();
    lines.add("store: " + store.describe());
    for (WorkerConfig worker : workers.values()) {
      lines.add("worker %s: from %s".formatted(worker.name(), worker.from().name()));
      worker.routes().forEach(route -> lines.add("  " + route.describe()));
    }
    return lines;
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
    for (RouteConfig route : worker.routes()) {
      if (route.target().name().equals(store.options().failed())) {
        throw route
            .setting()
            .error(
                "\""
                    + route.target().name()
                    + "\" holds failed messages, so it cannot be a target");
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
