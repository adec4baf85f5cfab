/** Reads YAML files and pipeline files. */
@NullMarked
package dev.mailroom.config.internal.files;

import org.jspecify.annotations.NullMarked;
