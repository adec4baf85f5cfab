package dev.mailroom.spi;

import java.util.Set;

/**
 * The event types that a worker has routes for.
 *
 * @param field the dotted path of the type in a body
 */
public record EventTypes(String field, Set<String> names) {}
