/** What each page of the console shows and does. The operations do the work. */
@NullMarked
package dev.mailroom.console.internal.pages;

import org.jspecify.annotations.NullMarked;
