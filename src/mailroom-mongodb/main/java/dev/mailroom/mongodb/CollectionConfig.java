package dev.mailroom.mongodb;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.collection.CollectionSettings;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.spi.Target;
import java.time.Duration;

/** A collection and how to read it. {@link Builder} says what each option means. */
public final class CollectionConfig {
  final CollectionSettings settings;

  private CollectionConfig(CollectionSettings settings) {
    this.settings = settings;
  }

  public static Builder forCollection(MongoConnection connection, String collection) {
    return new Builder(Database.of(connection), Target.checkName("a collection", collection));
  }

  /**
   * Builds a {@link CollectionConfig}. A value out of range throws {@link
   * IllegalArgumentException}.
   */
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

    /** Where a channel's first start begins; later starts ignore it. The default takes all. */
    public Builder startFrom(StartFrom startFrom) {
      this.startFrom = startFrom;
      return this;
    }

    /**
     * Whether a document is a message only when it is inserted. By default each update is one too.
     */
    public Builder insertsOnly(boolean insertsOnly) {
      this.insertsOnly = insertsOnly;
      return this;
    }

    /** The default leaves every document. Any other needs an {@link Inbox} on this database. */
    public Builder remove(Remove remove) {
      this.remove = remove;
      return this;
    }

    /** The path that {@code watchCollection(eventType)} looks at. The default is eventType. */
    public Builder eventTypeField(String eventTypeField) {
      this.eventTypeField = FieldPaths.check("eventTypeField", eventTypeField);
      return this;
    }

    /** How long a replica that died keeps its documents from the others. The default is 30 s. */
    public Builder visibilityTimeout(Duration visibilityTimeout) {
      require(
          QueueOptions.checked("visibilityTimeout", visibilityTimeout).toMillis() > 0,
          "visibilityTimeout must be more than 0");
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
