/** Converts, checks and compares BSON values as MongoDB does, for stores and pipelines. */
@NullMarked
package dev.mailroom.store.internal.bson;

import org.jspecify.annotations.NullMarked;
