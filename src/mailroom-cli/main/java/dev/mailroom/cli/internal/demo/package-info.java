/** The sample shop that {@code demo --console} shows. */
@NullMarked
package dev.mailroom.cli.internal.demo;

import org.jspecify.annotations.NullMarked;
