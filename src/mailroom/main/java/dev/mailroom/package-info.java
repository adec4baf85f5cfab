/** The contract: messages, the iterator that handles them, publishers, and the kinds of failure. */
@NullMarked
package dev.mailroom;

import org.jspecify.annotations.NullMarked;
