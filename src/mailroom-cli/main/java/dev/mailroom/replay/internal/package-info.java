/**
 * Repairs a worker's targets from the history of its sources. {@link
 * dev.mailroom.replay.internal.Replay} is the way in.
 */
@NullMarked
package dev.mailroom.replay.internal;

import org.jspecify.annotations.NullMarked;
