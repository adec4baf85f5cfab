/**
 * Workers, the topics and schemas that they use, and the topology that runs them. A worker is the
 * same on every transport and store.
 */
@NullMarked
package dev.mailroom.worker;

import org.jspecify.annotations.NullMarked;
