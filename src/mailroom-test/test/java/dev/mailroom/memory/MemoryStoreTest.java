package dev.mailroom.memory;

import dev.mailroom.store.Transaction;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.test.DocumentIndexConformance;
import dev.mailroom.test.DocumentReadConformance;
import dev.mailroom.test.DocumentWriteConformance;
import dev.mailroom.test.FailedConformance;
import dev.mailroom.test.InboxConformance;
import dev.mailroom.test.OutboxConformance;
import dev.mailroom.test.TimerConformance;
import dev.mailroom.test.TransactionConformance;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;

class MemoryStoreTest
    implements InboxConformance,
        FailedConformance,
        OutboxConformance,
        TimerConformance,
        DocumentWriteConformance,
        DocumentReadConformance,
        DocumentIndexConformance,
        TransactionConformance<Transaction> {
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

  @Override
  public MemoryStore transactionalStore() {
    return store;
  }

  /** This store's transactions can only publish, so the write is a document for a collection. */
  @Override
  public void addOne(Transaction tx, String name) {
    store.outbox().addCollectionTopic(name, name);
    tx.publish(name, Map.of());
  }

  @Override
  public long count(String name) {
    return store.documents(name).size();
  }
}
