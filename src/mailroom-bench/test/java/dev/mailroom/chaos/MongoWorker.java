package dev.mailroom.chaos;

import com.mongodb.client.model.UpdateOptions;
import dev.mailroom.Message;
import dev.mailroom.mongodb.MongoTransaction;
import dev.mailroom.store.TransactionIterator;
import java.util.Map;
import org.bson.Document;

/** Runs the tally with MongoDB's driver, in Mailroom's transaction. */
public record MongoWorker(Tally tally) implements TransactionIterator<MongoTransaction> {
  @Override
  public void handle(Message message, MongoTransaction tx) throws Exception {
    tally.apply(message.json(Input.class), new InSession(tx), tx);
  }

  private record InSession(MongoTransaction tx) implements Ledger {
    @Override
    public Counter read(String target, int id) {
      Document found =
          tx.database().getCollection(target).find(tx.session(), new Document("_id", id)).first();
      return found == null
          ? Counter.NEW
          : new Counter(found.get("turn", 0L), found.get("last", 0L), found.get("bumps", 0L));
    }

    @Override
    public void write(String target, int id, long turn, long last) {
      update(target, id, new Document("$set", Map.of("turn", turn, "last", last)));
    }

    @Override
    public void add(String target, int id, Map<String, Long> amounts) {
      update(target, id, new Document("$inc", amounts));
    }

    private void update(String target, int id, Document update) {
      tx.database()
          .getCollection(target)
          .updateOne(
              tx.session(), new Document("_id", id), update, new UpdateOptions().upsert(true));
    }
  }
}
