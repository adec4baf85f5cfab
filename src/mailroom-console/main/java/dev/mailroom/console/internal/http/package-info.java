/** Requests and responses that belong to no framework, their guards, and a loopback server. */
@NullMarked
package dev.mailroom.console.internal.http;

import org.jspecify.annotations.NullMarked;
