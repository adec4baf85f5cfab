package dev.mailroom.memory;

import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.test.IndexedStoreConformance;
import java.util.List;
import org.bson.BsonDocument;

class MemoryStoreTest extends IndexedStoreConformance {
  private final MemoryStore store = new MemoryStore();

  @Override
  protected DocumentStore store() {
    return store;
  }

  @Override
  protected void put(String target, BsonDocument document) {
    store.put(target, document);
  }

  @Override
  protected List<BsonDocument> documents(String target) {
    return store.documents(target);
  }
}
