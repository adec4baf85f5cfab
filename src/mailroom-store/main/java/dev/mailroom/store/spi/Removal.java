package dev.mailroom.store.spi;

import org.bson.BsonDocument;

/** A source document to delete. If it has changed since, the store must leave it to be applied. */
public record Removal(String collection, BsonDocument document) {}
