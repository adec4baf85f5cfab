package dev.mailroom.config.internal;

import static java.util.stream.Collectors.joining;

import dev.mailroom.config.internal.files.YamlSetting;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.internal.failed.FailedRetention;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.StoreKind;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The {@code store} section. It may list several kinds of store, and the one whose address is not
 * blank is used. Addresses are read late, so local runs and sends need no variables for them.
 */
record StoreConfig(Section section, Map<String, Section> targets, List<Choice> listed) {
  private static final String FAILED_RETENTION = "failedRetention";

  /** One of the addresses that the file lists. */
  record Choice(String kind, Setting address, StoreKind.Definition definition) {}

  static List<String> keys(Map<String, StoreKind> kinds) {
    List<String> keys = new ArrayList<>(kinds.keySet());
    keys.add("targets");
    keys.add(FAILED_RETENTION);
    kinds.values().forEach(kind -> keys.addAll(kind.optionKeys()));
    return keys.stream().distinct().toList();
  }

  static StoreConfig read(Setting setting) {
    Map<String, StoreKind> kinds = Kinds.ofStores();
    Section store = YamlSetting.of(setting).section(keys(kinds), Kinds.HINT);
    Map<String, Section> targets = new LinkedHashMap<>();
    for (var target : store.read("targets", Map.<String, Setting>of(), Setting::map).entrySet()) {
      Section entry = target.getValue().section(List.of("table", "key"));
      Setting key = entry.required("key");
      key.checked(() -> new Target(target.getKey(), YamlSetting.texts(key)));
      targets.put(target.getKey(), entry);
    }
    List<Choice> listed = new ArrayList<>();
    for (var entry : store.entries().entrySet()) {
      StoreKind kind = kinds.get(entry.getKey());
      if (kind != null) {
        listed.add(
            new Choice(kind.addressKeys().get(0), entry.getValue(), kind.read(store, targets)));
      }
    }
    if (listed.isEmpty()) {
      throw setting.error("store needs one of " + String.join(", ", kinds.keySet()));
    }
    // A wrong option is an error even if the file has no address for its kind of store.
    kinds.values().stream()
        .filter(kind -> kind.optionKeys().stream().anyMatch(store.entries()::containsKey))
        .forEach(kind -> kind.read(store, targets));
    StoreConfig config = new StoreConfig(store, targets, listed);
    config.failedRetention();
    return config;
  }

  Optional<Duration> failedRetention() {
    return section
        .optional(FAILED_RETENTION)
        .map(time -> time.checked(() -> FailedRetention.check(time.duration())));
  }

  /** Returns the fields that identify a target's documents if a route names none. */
  List<String> docIdFields(String target) {
    Section entry = targets.get(target);
    return entry == null ? List.of(Target.ID) : YamlSetting.texts(entry.required("key"));
  }

  /** Returns whether two targets hold the same documents, as those in one DynamoDB table can. */
  boolean shareDocuments(String target, String other) {
    return target.equals(other)
        || (tableOf(target).isPresent() && tableOf(target).equals(tableOf(other)));
  }

  /** Returns the name of a target's existing table, also if the file gives its ARN. */
  Optional<String> tableOf(String target) {
    return Optional.ofNullable(targets.get(target))
        .flatMap(entry -> entry.optional("table"))
        .map(table -> table.text().substring(table.text().lastIndexOf('/') + 1));
  }

  /** Returns the SQL that creates the tables of the listed store that has any. */
  String schemaSql() {
    return listed.stream()
        .flatMap(one -> one.definition.schemaSql().stream())
        .findFirst()
        .orElseThrow(
            () ->
                section.whole().error("store names no SQL database, so there is no SQL to print"));
  }

  /** Throws unless the store holds documents, which the given part of the file needs. */
  void checkHoldsDocuments(Setting part, String need) {
    if (!chosen().definition.holdsDocuments()) {
      throw part.error("a %s store holds no documents, so %s".formatted(chosen().kind, need));
    }
  }

  /** Whether some listed store keeps its failed messages in this collection. */
  boolean holdsFailed(String collection) {
    return listed.stream()
        .anyMatch(one -> one.definition.failedCollection().equals(Optional.of(collection)));
  }

  InboxStore open() {
    return chosen().definition.open(chosen().address);
  }

  String describe() {
    return chosen().definition.describe(chosen().address);
  }

  Choice chosen() {
    List<Choice> given = listed.stream().filter(one -> !one.address.scalar().isBlank()).toList();
    if (given.size() != 1) {
      String problem =
          given.isEmpty()
              ? "no value for " + names(listed, " or ") + "; set the variable that it names"
              : "values for " + names(given, " and ") + ", and takes only one";
      throw section.whole().error("store has " + problem);
    }
    return given.get(0);
  }

  private static String names(List<Choice> choices, String between) {
    return choices.stream().map(one -> one.address.name()).collect(joining(between));
  }
}
