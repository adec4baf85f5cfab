/** Inspects and repairs what is stuck. It needs only the config, not the workers' classes. */
@NullMarked
package dev.mailroom.cli.internal;

import org.jspecify.annotations.NullMarked;
