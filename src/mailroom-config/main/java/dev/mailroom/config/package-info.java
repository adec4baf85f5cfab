/**
 * Reads the config file and wires the parts that it names. {@link dev.mailroom.config.Mailroom} is
 * the way in.
 */
@NullMarked
package dev.mailroom.config;

import org.jspecify.annotations.NullMarked;
