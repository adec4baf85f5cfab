/** A store and a topic in memory that follow the real ones' rules, and a clock for tests. */
@NullMarked
package dev.mailroom.memory;

import org.jspecify.annotations.NullMarked;
