package dev.mailroom.memory;

import dev.mailroom.store.IndexedStoreConformance;
import dev.mailroom.store.Store;
import java.util.List;
import org.bson.BsonDocument;

class MemoryStoreTest extends IndexedStoreConformance {
  private final MemoryStore store = new MemoryStore();

  @Override
  protected Store store() {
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
