/**
 * What someone on call does: see what is stuck, and put it right. It works from the config alone,
 * without the workers' classes.
 */
@NullMarked
package dev.mailroom.cli.internal;

import org.jspecify.annotations.NullMarked;
