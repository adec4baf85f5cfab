/** Serves the web console inside the application. */
@NullMarked
package dev.mailroom.spring.internal.console;

import org.jspecify.annotations.NullMarked;
