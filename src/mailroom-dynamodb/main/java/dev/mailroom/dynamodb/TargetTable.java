package dev.mailroom.dynamodb;

/**
 * An existing table, without a sort key, that holds a target's documents.
 *
 * @param table the table's name or ARN
 * @param key the name of its partition key, which holds the document's id
 */
public record TargetTable(String table, String key) {}
