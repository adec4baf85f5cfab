package dev.mailroom.memory;

import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.test.DocumentIndexConformance;
import dev.mailroom.test.DocumentReadConformance;
import dev.mailroom.test.DocumentWriteConformance;
import dev.mailroom.test.InboxConformance;
import dev.mailroom.test.OutboxConformance;
import java.util.List;
import org.bson.BsonDocument;

class MemoryStoreTest
    implements InboxConformance,
        OutboxConformance,
        DocumentWriteConformance,
        DocumentReadConformance,
        DocumentIndexConformance {
  private final MemoryStore store = new MemoryStore();

  @Override
  public DocumentStore store() {
    return store;
  }

  @Override
  public void put(String target, BsonDocument document) {
    store.put(target, document);
  }

  @Override
  public List<BsonDocument> documents(String target) {
    return store.documents(target);
  }
}
