/** Inspects and repairs what is stuck. The commands and the console are thin layers over it. */
@NullMarked
package dev.mailroom.operations.internal;

import org.jspecify.annotations.NullMarked;
