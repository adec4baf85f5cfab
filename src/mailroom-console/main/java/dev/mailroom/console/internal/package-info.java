/** The web console: its pages, and the handler that serves them on any HTTP server. */
@NullMarked
package dev.mailroom.console.internal;

import org.jspecify.annotations.NullMarked;
