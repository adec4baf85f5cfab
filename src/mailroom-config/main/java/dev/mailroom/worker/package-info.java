/**
 * Workers and what they read: routes, schemas, topics and the topology that joins them. It knows no
 * technology, so a worker is the same on every transport and store.
 */
@NullMarked
package dev.mailroom.worker;

import org.jspecify.annotations.NullMarked;
