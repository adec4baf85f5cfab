/** The kinds of topic and store that MongoDB adds to the config file. */
@NullMarked
package dev.mailroom.mongodb.internal.config;

import org.jspecify.annotations.NullMarked;
