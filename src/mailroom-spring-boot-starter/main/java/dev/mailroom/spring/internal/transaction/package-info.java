/** Puts marks and outbox records into the transactions of Spring's transaction manager. */
@NullMarked
package dev.mailroom.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
