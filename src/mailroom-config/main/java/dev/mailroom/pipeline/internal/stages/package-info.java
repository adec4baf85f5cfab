/** The stages of a pipeline, such as {@code $match}. */
@NullMarked
package dev.mailroom.pipeline.internal.stages;

import org.jspecify.annotations.NullMarked;
