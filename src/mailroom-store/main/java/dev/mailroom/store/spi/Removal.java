package dev.mailroom.store.spi;

import org.bson.BsonDocument;

/** A source document to delete, unless it has changed since and so has yet to be applied. */
public record Removal(String collection, BsonDocument document) {}
