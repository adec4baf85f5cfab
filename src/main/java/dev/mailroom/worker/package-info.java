/**
 * Routes, which pick a pipeline by event type and merge its results into a target. A worker's
 * routes are one iterator, whatever the source and the store.
 */
@NullMarked
package dev.mailroom.worker;

import org.jspecify.annotations.NullMarked;
