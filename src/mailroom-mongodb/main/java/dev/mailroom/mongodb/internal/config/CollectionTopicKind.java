package dev.mailroom.mongodb.internal.config;

import dev.mailroom.mongodb.CollectionConfig;
import dev.mailroom.mongodb.CollectionTransport;
import dev.mailroom.mongodb.MongoConnection;
import dev.mailroom.mongodb.StartFrom;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicContext;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.Remove;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Reads the topics of a config file that have the key {@code collection}. */
public final class CollectionTopicKind implements TopicKind {
  @Override
  public List<String> keys() {
    return List.of(
        "collection",
        "mongodb",
        "startFrom",
        "newChannels",
        "insertsOnly",
        "remove",
        "visibilityTimeout");
  }

  @Override
  public TopicDefinition read(String topic, Section section) {
    Setting name = section.required("collection");
    TopicDatabase database = new TopicDatabase(section);
    String removes = section.read("remove", "none", value -> value.oneOf("none", "failed", "all"));
    Remove remove = Remove.valueOf(removes.toUpperCase(Locale.ROOT));
    if (remove != Remove.NONE && !database.isTheStores()) {
      throw section
          .required("remove")
          .error("remove needs the collection to be in the store's database, so leave mongodb out");
    }
    Duration visibilityTimeout =
        section.read("visibilityTimeout", Duration.ofSeconds(30), Setting::duration);
    if (visibilityTimeout.isZero()) {
      throw section.required("visibilityTimeout").error("visibilityTimeout must be more than 0");
    }
    StartFrom startFrom =
        section.read("startFrom", StartFrom.BEGINNING, CollectionTopicKind::startFrom);
    boolean insertsOnly = section.read("insertsOnly", false, Setting::flag);
    String collection = name.checked(() -> Target.checkName("a collection", name.text()));
    return new Definition(database, collection, startFrom, insertsOnly, remove, visibilityTimeout);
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

  private record Definition(
      TopicDatabase database,
      String name,
      StartFrom startFrom,
      boolean insertsOnly,
      Remove remove,
      Duration visibilityTimeout)
      implements TopicDefinition {
    @Override
    public String describe() {
      return "collection " + name;
    }

    @Override
    public List<String> bareNames() {
      return List.of(name);
    }

    @Override
    public Optional<Collection> collection() {
      return Optional.of(new Collection(name, database.isTheStores(), remove != Remove.NONE));
    }

    @Override
    public String queueOf(String channel) {
      return String.join("\n", describe(), database.topic().written("mongodb"), channel);
    }

    @Override
    public void check(String storeKind, boolean isRead) {
      if (isRead || !database.isTheStores()) {
        database.check(storeKind);
      }
    }

    @Override
    public Transport open(TopicContext context) {
      if (context.channels().isEmpty()
          && database.isTheStores()
          && context.fromStore(MongoConnection.class).isEmpty()) {
        return context.storeCollection(name);
      }
      return CollectionTransport.of(
          CollectionConfig.forCollection(database.open(context), name)
              .startFrom(startFrom)
              .insertsOnly(insertsOnly)
              .remove(remove)
              .visibilityTimeout(visibilityTimeout)
              .build());
    }

    @Override
    public Optional<Transport> openLocally(TopicContext context) {
      return context.channels().isEmpty()
          ? Optional.of(context.storeCollection(name))
          : Optional.empty();
    }
  }
}
