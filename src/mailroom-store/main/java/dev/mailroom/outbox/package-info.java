/**
 * Records that were committed and wait to be sent, and the relay that sends them. A store supplies
 * the log, and publishers the destinations.
 */
@NullMarked
package dev.mailroom.outbox;

import org.jspecify.annotations.NullMarked;
