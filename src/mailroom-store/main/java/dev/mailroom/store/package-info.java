/**
 * The store contract, and the {@link dev.mailroom.store.Inbox} that commits a message's effects
 * once. The rules for merging and versions live here, so every store gives the same result.
 */
@NullMarked
package dev.mailroom.store;

import org.jspecify.annotations.NullMarked;
