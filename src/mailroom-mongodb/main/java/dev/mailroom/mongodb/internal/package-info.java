/** The connection to MongoDB, and the meaning of its errors. */
@NullMarked
package dev.mailroom.mongodb.internal;

import org.jspecify.annotations.NullMarked;
