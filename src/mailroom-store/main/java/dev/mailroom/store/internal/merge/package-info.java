/**
 * Merges a write into a document by version, so that every store gives the same result in any order
 * of arrival.
 */
@NullMarked
package dev.mailroom.store.internal.merge;

import org.jspecify.annotations.NullMarked;
