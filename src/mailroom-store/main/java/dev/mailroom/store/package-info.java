/**
 * The {@link dev.mailroom.store.Inbox}, which applies each message to a {@link
 * dev.mailroom.store.Store} exactly once. Start with {@code Inbox.of}.
 */
@NullMarked
package dev.mailroom.store;

import org.jspecify.annotations.NullMarked;
