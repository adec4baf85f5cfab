/** The registry of topics, and the relay that sends their records. */
@NullMarked
package dev.mailroom.outbox.internal;

import org.jspecify.annotations.NullMarked;
