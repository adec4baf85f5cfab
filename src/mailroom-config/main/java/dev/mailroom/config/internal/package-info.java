/** Checks a config file, and builds the topics, the store and the workers that it names. */
@NullMarked
package dev.mailroom.config.internal;

import org.jspecify.annotations.NullMarked;
