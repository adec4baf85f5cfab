/**
 * What the author of a new store implements.
 *
 * <ol>
 *   <li>Implement {@link dev.mailroom.store.spi.InboxStore}. Above all, a commit must be atomic and
 *       durable, and must be applied at most once for each mark.
 *   <li>Supply its three parts: an {@link dev.mailroom.outbox.spi.OutboxLog}, a {@link
 *       dev.mailroom.store.spi.FailedLog} and {@link dev.mailroom.spi.Notes}.
 *   <li>To hold documents too, implement {@link dev.mailroom.store.spi.DocumentStore}.
 *   <li>To be usable from a config file, register a {@link dev.mailroom.store.spi.StoreKind}.
 *   <li>Pass the store conformance suites of {@code mailroom-test}.
 * </ol>
 */
@NullMarked
package dev.mailroom.store.spi;

import org.jspecify.annotations.NullMarked;
