/**
 * Values as MongoDB sees them, for stores and pipelines alike. It turns JSON into BSON without
 * reading any meaning into the payload, and compares values.
 */
@NullMarked
package dev.mailroom.store.internal.bson;

import org.jspecify.annotations.NullMarked;
