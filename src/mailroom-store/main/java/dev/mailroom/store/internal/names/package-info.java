/**
 * What a store remembers of the queue, stream or collection that each topic and channel stands for.
 * So a rename keeps its marks and records, and two users of one name stay apart.
 */
@NullMarked
package dev.mailroom.store.internal.names;

import org.jspecify.annotations.NullMarked;
