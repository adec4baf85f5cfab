package dev.mailroom.config.internal;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.files.YamlFile;
import dev.mailroom.config.internal.files.YamlSetting;
import dev.mailroom.config.internal.files.YamlToBson;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.internal.bson.BsonToJson;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * One case in a user's test file. Targets and topics that it does not name are not checked.
 *
 * @param location the file and line of the case
 * @param events the message bodies, in the order in which they are sent
 * @param attributes the message attributes that every event has
 * @param eventsFile a file of message bodies, used instead of {@code events}
 * @param failed a substring of the reason for each message that must fail
 */
public record TestCase(
    String name,
    String location,
    String worker,
    String topic,
    Map<String, List<BsonDocument>> given,
    List<String> events,
    Map<String, String> attributes,
    Optional<Path> eventsFile,
    Map<String, List<BsonDocument>> targets,
    Map<String, List<BsonDocument>> published,
    List<String> failed) {
  private static final List<String> KEYS =
      List.of(
          "name",
          "worker",
          "topic",
          "given",
          "events",
          "attributes",
          "targets",
          "published",
          "failed");

  /** Reads a file's list of cases, or throws {@link ConfigException}. */
  public static List<TestCase> read(Path file, Config config) {
    Setting cases = new YamlFile(file, null).read();
    if (cases.list().isEmpty()) {
      throw cases.error("the file has no test");
    }
    return cases.list().stream().map(one -> read(one, config)).toList();
  }

  private static TestCase read(Setting setting, Config config) {
    Section test = setting.section(KEYS);
    if (test.optional("failed").isEmpty()
        && Stream.of("targets", "published")
            .flatMap(key -> test.optional(key).stream())
            .allMatch(names -> names.map().isEmpty())) {
      throw setting.error("a test needs a target or a topic to check, or failed");
    }
    List<String> workers = config.workerNames();
    boolean isImplied = workers.size() == 1 && test.optional("worker").isEmpty();
    String worker = isImplied ? workers.get(0) : test.required("worker").text();
    if (!workers.contains(worker)) {
      throw test.required("worker").error(Suggestions.unknown("worker", worker, workers));
    }
    YamlToBson converter = new YamlToBson();
    YamlSetting events = YamlSetting.of(test.required("events"));
    List<Setting> inline = events.isList() ? events.list() : List.of();
    WorkerConfig tested = config.worker(worker);
    String[] topics = tested.topicNames().toArray(String[]::new);
    // The config does not say which targets a class writes, so any name is allowed.
    List<String> targets = tested.code().isPresent() ? null : tested.targetNames();
    List<String> publishes = tested.code().isPresent() ? config.topicNames() : tested.publishes();
    return new TestCase(
        test.required("name").text(),
        YamlSetting.of(setting).file().path() + ":" + YamlSetting.of(setting).line(),
        worker,
        test.read("topic", topics[0], topic -> topic.oneOf(topics)),
        documents(test.optional("given"), "target", targets, converter),
        inline.stream().map(event -> body(event, converter)).toList(),
        test.read("attributes", Map.<String, Setting>of(), Setting::map).values().stream()
            .collect(Collectors.toMap(Setting::name, Setting::text)),
        events.isList() ? Optional.empty() : Optional.of(events.existingFile().path()),
        documents(test.optional("targets"), "target", targets, converter),
        documents(test.optional("published"), "topic", publishes, converter),
        test.read("failed", List.of(), all -> all.list().stream().map(Setting::text).toList()));
  }

  private static String body(Setting event, YamlToBson converter) {
    return event.isMap() ? BsonToJson.text(converter.data(event)) : event.scalar();
  }

  /** Refuses unknown names, because a misspelt name with an empty list would always pass. */
  private static Map<String, List<BsonDocument>> documents(
      Optional<Setting> setting, String kind, @Nullable List<String> known, YamlToBson converter) {
    Map<String, List<BsonDocument>> all = new LinkedHashMap<>();
    for (var entry : setting.map(Setting::map).orElse(Map.of()).entrySet()) {
      String name = entry.getKey();
      Setting list = entry.getValue();
      if (known != null && !known.contains(name)) {
        throw list.error(
            "no route of the worker has the %s \"%s\"; %s"
                .formatted(kind, name, Suggestions.suggestion(name, known)));
      }
      String problem = "a document must be a map of keys and values";
      all.put(name, list.list().stream().map(item -> converter.document(item, problem)).toList());
    }
    return all;
  }
}
