/**
 * MongoDB as a store, with many messages in each transaction. It also runs the pipelines that the
 * JVM cannot.
 */
@NullMarked
package dev.mailroom.mongodb;

import org.jspecify.annotations.NullMarked;
