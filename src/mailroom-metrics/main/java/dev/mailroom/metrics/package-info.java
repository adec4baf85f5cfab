/** Mailroom's metrics in a Micrometer registry. Nothing else needs Micrometer. */
@NullMarked
package dev.mailroom.metrics;

import org.jspecify.annotations.NullMarked;
