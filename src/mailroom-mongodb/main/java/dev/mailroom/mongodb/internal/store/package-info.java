/** The MongoDB store: its collections, and the transactions that messages share. */
@NullMarked
package dev.mailroom.mongodb.internal.store;

import org.jspecify.annotations.NullMarked;
