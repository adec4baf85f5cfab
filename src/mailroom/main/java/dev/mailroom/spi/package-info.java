/** What an adapter implements to add a source, or a kind of topic for the config file. */
@NullMarked
package dev.mailroom.spi;

import org.jspecify.annotations.NullMarked;
