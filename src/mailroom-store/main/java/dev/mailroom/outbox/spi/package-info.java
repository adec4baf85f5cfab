/** What a store implements to hold outbox records, and the outbox that it builds from that. */
@NullMarked
package dev.mailroom.outbox.spi;

import org.jspecify.annotations.NullMarked;
