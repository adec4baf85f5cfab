package dev.mailroom.store.spi;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a scan of {@code failed} looks for, so that a store can leave other messages out. A null
 * component matches every message.
 *
 * @param id the message's id, the id that it was received with, or its key
 * @param reason a substring of the reason
 * @param causeId the short name of its cause
 * @param text what the message mentions
 * @param encodedTopics the topics with decoders, whose messages only the caller can search
 */
public record FailedFilter(
    @Nullable String worker,
    @Nullable String id,
    @Nullable String reason,
    @Nullable String causeId,
    @Nullable String text,
    Set<String> encodedTopics) {
  public static final FailedFilter NONE = new FailedFilter(null, null, null, null, null, Set.of());
}
