/**
 * The contract: messages, the iterator that handles them, and the kinds of failure. Sources,
 * publishers and dead-letter sinks plug in here.
 */
@NullMarked
package dev.mailroom;

import org.jspecify.annotations.NullMarked;
