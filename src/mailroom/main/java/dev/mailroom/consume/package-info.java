/**
 * The one loop that runs an iterator on any source. It owns capacity, group order, leases, retries,
 * time-outs and settling.
 */
@NullMarked
package dev.mailroom.consume;

import org.jspecify.annotations.NullMarked;
