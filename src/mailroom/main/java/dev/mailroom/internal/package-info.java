/** Threads, waits, logs and text, as all of Mailroom's modules need them. */
@NullMarked
package dev.mailroom.internal;

import org.jspecify.annotations.NullMarked;
