package dev.mailroom.chaos;

import dev.mailroom.Message;
import dev.mailroom.chaos.Input.Step;
import dev.mailroom.store.Changes;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.internal.StagedChanges;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/** Runs the tally through {@link Changes}, and adds the steps that only Mailroom's writes have. */
public record ChangesWorker(Tally tally) implements InboxIterator {
  /** So about half of the processes leave a repeat to the commit, as routes do. */
  @Override
  public boolean isPure() {
    return ProcessHandle.current().pid() % 2 == 0;
  }

  @Override
  public void handle(Message message, Changes changes) throws Exception {
    Input input = message.json(Input.class);
    BsonValue n = new BsonInt32(input.n());
    StagedChanges staged = (StagedChanges) changes;
    staged.stage(
        new Write.Upsert(
            DocKey.of(Target.named("keys"), new BsonInt32(input.key())),
            staged.version().fromField("n", n, message),
            new BsonDocument(input.field(), n),
            null));
    if (input.does(Step.WRITE_REFUSED)) {
      changes.upsert("refused", input.n(), Map.of(Shelf.REFUSED_FIELD, 1));
    }
    tally.apply(input, new Staged(changes), changes);
  }

  private record Staged(Changes changes) implements Ledger {
    @Override
    public Counter read(String target, int id) {
      return changes.get(target, id, Counter.class).orElse(Counter.NEW);
    }

    @Override
    public void write(String target, int id, long turn, long last) {
      changes.upsert(target, id, Map.of("turn", turn, "last", last));
    }

    @Override
    public void add(String target, int id, Map<String, Long> amounts) {
      amounts.forEach((field, amount) -> changes.increment(target, id, field, amount));
    }
  }
}
