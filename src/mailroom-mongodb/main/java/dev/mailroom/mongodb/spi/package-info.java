/** What a publisher implements to write to MongoDB inside the inbox's transaction. */
@NullMarked
package dev.mailroom.mongodb.spi;

import org.jspecify.annotations.NullMarked;
