/**
 * Builds the store, topics and workers of a config file. Start at {@link
 * dev.mailroom.config.Mailroom}.
 */
@NullMarked
package dev.mailroom.config;

import org.jspecify.annotations.NullMarked;
