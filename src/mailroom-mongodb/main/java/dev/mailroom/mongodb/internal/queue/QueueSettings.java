package dev.mailroom.mongodb.internal.queue;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The values of a {@link dev.mailroom.mongodb.QueueOptions}. */
public record QueueSettings(
    Duration visibility,
    Duration delay,
    @Nullable String deadQueue,
    int maxRetries,
    int recursionLimit,
    boolean dates,
    boolean removeDone) {}
