/**
 * What an adapter implements to add a store. {@link dev.mailroom.store.spi.InboxStore} holds marks,
 * the outbox and failed messages, and {@link dev.mailroom.store.spi.DocumentStore} adds documents.
 */
@NullMarked
package dev.mailroom.store.spi;

import org.jspecify.annotations.NullMarked;
