package dev.mailroom.store.internal.names;

/** The names that a reader's marks are kept under, which are the first that its origin had. */
public record MarkScope(String channel, String topic) {}
