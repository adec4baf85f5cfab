/**
 * What a store remembers of names: which physical queue, stream or collection each topic and
 * channel stands for. So a rename keeps its marks and records, and two users of one name stay
 * apart.
 */
@NullMarked
package dev.mailroom.names;

import org.jspecify.annotations.NullMarked;
