/**
 * The logger of the runnable jars, which writes text for a terminal or JSON. The library does not
 * register it, so a program keeps its own.
 */
@NullMarked
package dev.mailroom.internal.log;

import org.jspecify.annotations.NullMarked;
