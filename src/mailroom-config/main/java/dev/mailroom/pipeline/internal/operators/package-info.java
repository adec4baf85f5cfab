/** The expression operators of a pipeline, such as {@code $concat}. */
@NullMarked
package dev.mailroom.pipeline.internal.operators;

import org.jspecify.annotations.NullMarked;
