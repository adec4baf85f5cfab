/** Lets the commits of several messages share a transaction, even if they write one document. */
@NullMarked
package dev.mailroom.store.internal.commit;

import org.jspecify.annotations.NullMarked;
