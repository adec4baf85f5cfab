/**
 * A store and a topic in memory, and a clock that a test can move. They follow the same rules as
 * the real ones.
 */
@NullMarked
package dev.mailroom.memory;

import org.jspecify.annotations.NullMarked;
