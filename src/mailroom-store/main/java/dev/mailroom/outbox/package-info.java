/** The outbox, which holds committed messages, and the relay that sends them to their topics. */
@NullMarked
package dev.mailroom.outbox;

import org.jspecify.annotations.NullMarked;
