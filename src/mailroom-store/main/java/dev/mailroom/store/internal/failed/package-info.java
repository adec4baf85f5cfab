/** Keeps dead letters in the store, and tracks their redrives. */
@NullMarked
package dev.mailroom.store.internal.failed;

import org.jspecify.annotations.NullMarked;
