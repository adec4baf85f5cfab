/** The commands and scripts that read and write a Redis stream. */
@NullMarked
package dev.mailroom.redis.internal;

import org.jspecify.annotations.NullMarked;
