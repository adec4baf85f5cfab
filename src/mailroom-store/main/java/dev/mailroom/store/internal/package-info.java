/** Turns an iterator's changes into a commit, on any store. */
@NullMarked
package dev.mailroom.store.internal;

import org.jspecify.annotations.NullMarked;
