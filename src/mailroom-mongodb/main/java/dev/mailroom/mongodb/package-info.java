/**
 * MongoDB as a store ({@link dev.mailroom.mongodb.MongoStore}), and its queues and collections as
 * sources and destinations. The store also runs the pipelines that the JVM cannot.
 */
@NullMarked
package dev.mailroom.mongodb;

import org.jspecify.annotations.NullMarked;
