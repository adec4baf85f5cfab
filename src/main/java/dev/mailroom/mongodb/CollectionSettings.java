package dev.mailroom.mongodb;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.store.Remove;
import java.time.Duration;

/** The values of a {@link CollectionConfig}. */
record CollectionSettings(
    Database connection,
    String collection,
    StartFrom startFrom,
    boolean insertsOnly,
    Remove remove,
    String eventTypeField,
    Duration visibilityTimeout,
    LoopOptions loop) {}
