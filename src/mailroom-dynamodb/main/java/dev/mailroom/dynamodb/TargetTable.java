package dev.mailroom.dynamodb;

/**
 * An existing table that holds a target's documents.
 *
 * @param key its partition key, which holds the document's id; it has no sort key
 */
public record TargetTable(String table, String key) {}
