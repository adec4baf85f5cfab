/**
 * A store that lives in memory, for trying and testing. It follows the same rules as the durable
 * ones.
 */
@NullMarked
package dev.mailroom.memory;

import org.jspecify.annotations.NullMarked;
