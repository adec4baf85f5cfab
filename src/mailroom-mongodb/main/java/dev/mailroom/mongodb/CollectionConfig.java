package dev.mailroom.mongodb;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.collection.CollectionSettings;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.spi.Target;
import java.time.Duration;

/**
 * The collection that an {@link InboxCollection} or a {@link CollectionTransport} reads, and its
 * options. Start with {@link #forCollection}.
 */
public final class CollectionConfig {
  final CollectionSettings settings;

  private CollectionConfig(CollectionSettings settings) {
    this.settings = settings;
  }

  public static Builder forCollection(MongoConnection connection, String collection) {
    return new Builder(Database.of(connection), Target.checkName("a collection", collection));
  }

  /** Sets the options. A value out of range throws {@link IllegalArgumentException}. */
  public static final class Builder extends LoopOptions.Builder<Builder> {
    private final Database connection;
    private final String collection;
    private StartFrom startFrom = StartFrom.BEGINNING;
    private boolean insertsOnly;
    private Remove remove = Remove.NONE;
    private String eventTypeField = "eventType";
    private Duration visibilityTimeout = Duration.ofSeconds(30);

    private Builder(Database connection, String collection) {
      this.connection = connection;
      this.collection = collection;
    }

    /** Sets where a new channel begins. The default is {@link StartFrom#BEGINNING}. */
    public Builder startFrom(StartFrom startFrom) {
      this.startFrom = startFrom;
      return this;
    }

    /** Sets whether only inserts are messages. By default updates and replacements are too. */
    public Builder insertsOnly(boolean insertsOnly) {
      this.insertsOnly = insertsOnly;
      return this;
    }

    /**
     * Sets which documents are deleted once they are settled. The default is none, and any other
     * value needs an {@link Inbox} whose store is in this database.
     */
    public Builder remove(Remove remove) {
      this.remove = remove;
      return this;
    }

    /** Sets the path that {@code watchCollection(eventType)} reads. The default is eventType. */
    public Builder eventTypeField(String eventTypeField) {
      this.eventTypeField = FieldPaths.check("eventTypeField", eventTypeField);
      return this;
    }

    /** Sets how long a dead replica's documents stay hidden from others. The default is 30 s. */
    public Builder visibilityTimeout(Duration visibilityTimeout) {
      QueueOptions.checked("visibilityTimeout", visibilityTimeout);
      require(visibilityTimeout.toMillis() > 0, "visibilityTimeout must be more than 0");
      this.visibilityTimeout = visibilityTimeout;
      return this;
    }

    public CollectionConfig build() {
      return new CollectionConfig(
          new CollectionSettings(
              connection,
              collection,
              startFrom,
              insertsOnly,
              remove,
              eventTypeField,
              visibilityTimeout,
              loopOptions()));
    }

    @Override
    protected Builder self() {
      return this;
    }
  }
}
