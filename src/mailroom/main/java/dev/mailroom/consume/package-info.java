/** The one loop that runs an iterator on any source, with its leases, retries and time-outs. */
@NullMarked
package dev.mailroom.consume;

import org.jspecify.annotations.NullMarked;
