package dev.mailroom.replay.internal;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a replay may change.
 *
 * @param since the time of the first event that overrides what it wrote
 * @param sinceAsGiven the user's words for that time, by which a replay is resumed
 * @param acceptsEdits whether to use documents that were changed behind {@code insertsOnly}
 */
public record ReplayOptions(
    Instant since,
    String sinceAsGiven,
    boolean publishes,
    @Nullable Unwritten unwritten,
    @Nullable OutsideChanges outsideChanges,
    boolean acceptsEdits) {
  public static final ReplayOptions DEFAULTS =
      new ReplayOptions(Instant.EPOCH, "", false, null, null, false);

  /**
   * What happens to the fields, documents and deletes that an event no longer writes. Without a
   * choice, they count as failed wherever removing them could lose data or bring back erased data.
   */
  public enum Unwritten {
    KEEP,
    REMOVE
  }

  /**
   * What happens where another program may have erased or written something. Without a choice, the
   * document counts as failed.
   */
  public enum OutsideChanges {
    KEEP,
    OVERWRITE
  }

  ReplayOptions withSince(Instant time) {
    return new ReplayOptions(
        time, sinceAsGiven, publishes, unwritten, outsideChanges, acceptsEdits);
  }
}
