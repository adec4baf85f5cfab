/** Merges writes by version, so that the result is the same in any store and arrival order. */
@NullMarked
package dev.mailroom.store.internal.merge;

import org.jspecify.annotations.NullMarked;
