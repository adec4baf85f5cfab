/**
 * Compiles aggregation pipelines and runs them on one document at a time. A pipeline runs here only
 * where the result is exactly MongoDB's; any other is left to a server.
 */
@NullMarked
package dev.mailroom.pipeline.internal;

import org.jspecify.annotations.NullMarked;
