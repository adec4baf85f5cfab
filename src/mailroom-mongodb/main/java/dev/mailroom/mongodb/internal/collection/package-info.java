/** Reads a collection as a topic, from a scan and a change stream. */
@NullMarked
package dev.mailroom.mongodb.internal.collection;

import org.jspecify.annotations.NullMarked;
