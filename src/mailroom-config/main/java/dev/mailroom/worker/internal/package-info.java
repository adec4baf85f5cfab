/** Runs routes and checks schemas. */
@NullMarked
package dev.mailroom.worker.internal;

import org.jspecify.annotations.NullMarked;
