/**
 * Remembers which queue, stream or collection each topic and channel stands for. A renamed one
 * keeps its marks and records, and two services that use one name stay apart.
 */
@NullMarked
package dev.mailroom.store.internal.names;

import org.jspecify.annotations.NullMarked;
