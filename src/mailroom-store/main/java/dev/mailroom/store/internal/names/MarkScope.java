package dev.mailroom.store.internal.names;

/** The names that a reader's marks are stored under: the first names that its origin had. */
public record MarkScope(String channel, String topic) {}
