/** The data structures behind the store and the topic in memory. */
@NullMarked
package dev.mailroom.memory.internal;

import org.jspecify.annotations.NullMarked;
