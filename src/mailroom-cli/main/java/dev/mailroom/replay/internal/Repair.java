package dev.mailroom.replay.internal;

import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.spi.Write;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a replay has to do to one document.
 *
 * @param writes none if the document is right
 * @param problem why a part of the document could not be repaired
 * @param unmatchedVersions stored versions whose events should be in the history, and were not
 *     found there
 * @param isAffected whether a selected event writes to the document, or once did
 * @param differsEarlier whether events from before {@code --since} would change it too
 */
record Repair(
    List<Write> writes,
    @Nullable String problem,
    Set<SendOrder> unmatchedVersions,
    boolean isAffected,
    boolean differsEarlier) {}
