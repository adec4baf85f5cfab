/**
 * MongoDB as a store, where messages that finish together share a transaction, and as the place for
 * pipelines that the JVM cannot run. Its queues and collections are also sources and destinations.
 */
@NullMarked
package dev.mailroom.mongodb;

import org.jspecify.annotations.NullMarked;
