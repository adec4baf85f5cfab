package dev.mailroom.config;

import dev.mailroom.Transport;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.mongodb.CollectionConfig;
import dev.mailroom.mongodb.CollectionTransport;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.mongodb.StartFrom;
import dev.mailroom.store.Remove;
import dev.mailroom.store.StoreCollection;
import dev.mailroom.store.Target;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** A topic that is a collection. */
record CollectionTopicConfig(
    Section section,
    String collection,
    StartFrom startFrom,
    boolean insertsOnly,
    Remove remove,
    Duration visibilityTimeout)
    implements TransportConfig {
  static final List<String> KEYS =
      List.of(
          "collection",
          "mongodb",
          "startFrom",
          "newChannels",
          "insertsOnly",
          "remove",
          "visibilityTimeout");

  static CollectionTopicConfig read(Section section) {
    Setting name = section.required("collection");
    Remove remove =
        section.read(
            "remove",
            Remove.NONE,
            value -> Remove.valueOf(value.oneOf("none", "failed", "all").toUpperCase(Locale.ROOT)));
    if (remove != Remove.NONE && section.optional("mongodb").isPresent()) {
      throw section
          .required("remove")
          .error("remove needs the collection to be in the store's database, so leave mongodb out");
    }
    Duration visibilityTimeout =
        section.read("visibilityTimeout", Duration.ofSeconds(30), Setting::duration);
    if (visibilityTimeout.isZero()) {
      throw section.required("visibilityTimeout").error("visibilityTimeout must be more than 0");
    }
    return new CollectionTopicConfig(
        section,
        name.checked(() -> Target.checkName("a collection", name.text())),
        section.read("startFrom", StartFrom.BEGINNING, CollectionTopicConfig::startFrom),
        section.read("insertsOnly", false, Setting::flag),
        remove,
        visibilityTimeout);
  }

  private static StartFrom startFrom(Setting value) {
    try {
      return value.text().equals("now")
          ? StartFrom.NOW
          : StartFrom.time(OffsetDateTime.parse(value.text()).toInstant());
    } catch (DateTimeParseException e) {
      throw value.error(
          "startFrom must be now, or a time with its zone, such as 2027-01-31T09:00:00Z");
    }
  }

  /** Whether it is in the store's own database. */
  boolean isInStore() {
    return section.optional("mongodb").isEmpty();
  }

  @Override
  public String describe() {
    return "collection " + collection;
  }

  @Override
  public List<String> bareNames() {
    return List.of(collection);
  }

  @Override
  public String queueOf(String channel) {
    return String.join("\n", describe(), TopicConfig.server(section, "mongodb"), channel);
  }

  @Override
  public void check(StoreConfig store, boolean isRead) {
    if (isRead || !isInStore()) {
      TopicConfig.checkMongoDb(section, store);
    }
  }

  @Override
  public Transport open(Clients clients, Set<String> channels) {
    if (channels.isEmpty()
        && (clients.keepsTopicsInMemory()
            || (isInStore() && !(clients.store() instanceof MongoStore)))) {
      return new StoreCollection(clients.store(), collection);
    }
    return clients.keepsTopicsInMemory()
        ? new MemoryTopic()
        : CollectionTransport.of(
            CollectionConfig.forCollection(clients.mongoDb(section), collection)
                .startFrom(startFrom)
                .insertsOnly(insertsOnly)
                .remove(remove)
                .visibilityTimeout(visibilityTimeout)
                .build());
  }
}
