/** The documents and leases of a MongoDB queue. */
@NullMarked
package dev.mailroom.mongodb.internal.queue;

import org.jspecify.annotations.NullMarked;
