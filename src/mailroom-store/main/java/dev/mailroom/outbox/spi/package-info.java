/**
 * The outbox's part of the store contract. A store must number records in the commit, with {@link
 * dev.mailroom.outbox.spi.Numbering}, and serve them as an {@link
 * dev.mailroom.outbox.spi.OutboxLog}.
 */
@NullMarked
package dev.mailroom.outbox.spi;

import org.jspecify.annotations.NullMarked;
