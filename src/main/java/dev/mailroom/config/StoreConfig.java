package dev.mailroom.config;

import static java.util.stream.Collectors.joining;

import dev.mailroom.aws.Secrets;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.dynamodb.TargetTable;
import dev.mailroom.mongodb.MongoOptions;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.mongodb.MongoUri;
import dev.mailroom.store.Store;
import dev.mailroom.store.Target;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The {@code store} section. It may list several kinds, so that variables can choose: the one with
 * a value counts. That is read on use, so local runs and sends need no variable for it.
 */
record StoreConfig(Section section, MongoOptions options, Map<String, Section> targets) {
  private static final String MONGODB = "mongodb";
  private static final String SECRET = "mongodbSecret";
  private static final String DYNAMODB = "dynamodb";
  private static final List<String> KINDS = List.of(MONGODB, SECRET, DYNAMODB);
  static final List<String> KEYS =
      List.of(
          MONGODB, SECRET, DYNAMODB, "targets", "batchSize", "flushInterval", "failed", "timeout");

  static StoreConfig read(Setting setting) {
    Section store = setting.section(KEYS);
    if (KINDS.stream().noneMatch(store.entries()::containsKey)) {
      throw setting.error("store needs one of " + String.join(", ", KINDS));
    }
    Map<String, Section> targets = new LinkedHashMap<>();
    store
        .optional("targets")
        .ifPresent(
            all ->
                all.map()
                    .forEach(
                        (name, target) -> {
                          Section entry = target.section(List.of("table", "key"));
                          entry
                              .required("key")
                              .checked(() -> new Target(name, entry.required("key").text()));
                          targets.put(name, entry);
                        }));
    MongoOptions defaults = MongoOptions.DEFAULTS;
    MongoOptions sized =
        store.read("batchSize", defaults, value -> defaults.withBatchSize(value.integer()));
    MongoOptions paced =
        store.read("flushInterval", sized, value -> sized.withFlushInterval(value.duration()));
    MongoOptions named = store.read("failed", paced, value -> paced.withFailed(value.text()));
    return new StoreConfig(
        store, store.read("timeout", named, value -> named.withTimeout(value.duration())), targets);
  }

  /** The field that identifies a target's documents where a route names none. */
  String docIdField(String target) {
    Section entry = targets.get(target);
    return entry == null ? Target.ID : entry.required("key").text();
  }

  boolean isDynamoDb() {
    return chosen().name().equals(DYNAMODB);
  }

  int usefulConcurrency() {
    return isDynamoDb() ? DynamoStore.USEFUL_CONCURRENCY : options.usefulConcurrency();
  }

  Store open() {
    Setting address = chosen();
    if (isDynamoDb()) {
      Map<String, TargetTable> tables = new HashMap<>();
      targets.forEach(
          (name, entry) ->
              entry
                  .optional("table")
                  .ifPresent(
                      table ->
                          tables.put(
                              name, new TargetTable(table.text(), entry.required("key").text()))));
      return address.checked(() -> DynamoStore.open(address.text(), tables));
    }
    String uri = address.name().equals(SECRET) ? Secrets.read(address.text()) : address.text();
    return address.checked(() -> MongoStore.connect(uri, options));
  }

  String describe() {
    Setting address = chosen();
    if (isDynamoDb()) {
      return "the DynamoDB table " + address.text();
    }
    if (address.name().equals(SECRET)) {
      return "MongoDB at the URI in the secret " + address.text();
    }
    MongoUri parsed = address.checked(() -> MongoUri.parse(address.text()));
    return "MongoDB at " + parsed.hosts() + ", database " + parsed.database();
  }

  private Setting chosen() {
    List<Setting> listed = KINDS.stream().flatMap(kind -> section.optional(kind).stream()).toList();
    List<Setting> given = listed.stream().filter(kind -> !kind.scalar().isBlank()).toList();
    if (given.size() != 1) {
      throw section
          .whole()
          .error(
              given.isEmpty()
                  ? "store has no value for "
                      + names(listed, " or ")
                      + "; set the variable that it names"
                  : "store has values for " + names(given, " and ") + ", and takes only one");
    }
    Setting chosen = given.get(0);
    if (chosen.name().equals(SECRET) && chosen.text().contains("://")) {
      throw chosen.error(SECRET + " takes the name or ARN of a secret, not the URI itself");
    }
    return chosen;
  }

  private static String names(List<Setting> settings, String between) {
    return settings.stream().map(Setting::name).collect(joining(between));
  }
}
