package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import dev.mailroom.Outage;
import dev.mailroom.internal.Causes;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.spi.Conflict;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.JoinedTransaction;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Publication;
import java.util.List;
import java.util.Optional;

/**
 * The store's part in a session's transaction. It inserts the mark first, so that a copy of the
 * message that runs at the same time conflicts before its code runs.
 *
 * @param schema the collections to write, whose time-out must suit the session
 */
public record JoinedSession(InboxStore store, MongoSchema schema, ClientSession session)
    implements JoinedTransaction {
  private static final int NO_SUCH_TRANSACTION = 251;

  @Override
  public boolean mark(Mark mark) {
    try {
      schema.marks.insertOne(session, MongoSchema.toBson(mark));
      return true;
    } catch (MongoException e) {
      if (MongoErrors.code(e) != MongoErrors.DUPLICATE_KEY) {
        throw MongoErrors.isConflict(e)
            ? Conflict.lost(e).over(mark.key())
            : new Outage(MongoErrors.describe(e), e);
      }
    }
    if (!store.isMarked(mark)) {
      throw Conflict.lost(new Outage("a majority of the replica set does not have the mark yet"))
          .over(mark.key());
    }
    return false;
  }

  @Override
  public void write(List<Publication> publications) {
    MongoOutbox.write(schema, StoreOutbox.of(store), session, new IdReader(false), publications);
  }

  @Override
  public Optional<RuntimeException> translate(Exception thrown) {
    MongoException error = Causes.find(thrown, MongoException.class).orElse(null);
    if (error != null && MongoErrors.isConflict(error)) {
      return Optional.of(conflict(error, thrown));
    }
    if (error != null && MongoErrors.isOutageForUser(error)) {
      return Optional.of(new Outage(MongoErrors.describe(error), thrown));
    }
    if (MongoErrors.isTimeOut(error)) {
      return Optional.of(timedOut(thrown));
    }
    return Optional.empty();
  }

  /** Throws an {@link Outage} if MongoDB does not answer. Otherwise the code may be too slow. */
  Conflict timedOut(Exception thrown) {
    MongoErrors.runOrOutage(schema.marks::estimatedDocumentCount);
    String problem =
        "the transaction or one of its requests timed out in each run; the store's timeout is for the whole transaction";
    return Conflict.suspected("time-out", new IllegalStateException(problem, thrown));
  }

  /** A transaction is gone after a failover, but also after an error that the code has caught. */
  static Conflict conflict(MongoException error, Exception thrown) {
    if (MongoErrors.code(error) != NO_SUCH_TRANSACTION) {
      return Conflict.lost(thrown);
    }
    String problem =
        "MongoDB aborted the transaction; the code has caught an error of the driver and carried on, or took longer than transactionLifetimeLimitSeconds";
    return Conflict.suspected("aborted", new IllegalStateException(problem, thrown));
  }
}
