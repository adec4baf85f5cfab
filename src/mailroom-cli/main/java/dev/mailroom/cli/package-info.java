/** The command line. Results go to standard output and logs to standard error. */
@NullMarked
package dev.mailroom.cli;

import org.jspecify.annotations.NullMarked;
