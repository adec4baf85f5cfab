/** Finds the listener methods, and runs a consumer loop for each of their queues. */
@NullMarked
package dev.mailroom.spring.internal.listener;

import org.jspecify.annotations.NullMarked;
