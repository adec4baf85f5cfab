/** The geometry of the console's charts and of its picture of the topology. */
@NullMarked
package dev.mailroom.console.internal.picture;

import org.jspecify.annotations.NullMarked;
