package dev.mailroom.spring.internal.transaction;

import com.mongodb.client.ClientSession;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.store.spi.JoinedTransaction;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.data.mongodb.MongoTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** MongoDB behind the application's client. */
public record SharedMongoDatabase(MongoStore store) implements SharedDatabase {
  @Override
  public JoinedTransaction join(TransactionStatus transaction) {
    ClientSession session = Sessions.of(transaction);
    if (session == null || !session.getOriginator().equals(store.client())) {
      throw new IllegalStateException(
          "its transactions are not on the application's MongoDatabaseFactory; add a MongoTransactionManager for that, and make it @Primary");
    }
    return store.joined(session);
  }

  /** A message is acknowledged after its commit, which a failover must not undo. */
  @Override
  public List<String> labels() {
    return List.of("mongo:writeConcern=MAJORITY", "mongo:readPreference=PRIMARY");
  }

  @Override
  public void commitAlone(SpringTransactions transactions, Staging staging) {
    staging.commitIn(store);
  }

  /** Spring Data shows a transaction's session only to subclasses of its manager. */
  private abstract static class Sessions extends MongoTransactionManager {
    private static final long serialVersionUID = 1;

    static @Nullable ClientSession of(TransactionStatus status) {
      return ((DefaultTransactionStatus) status).getTransaction()
              instanceof MongoTransactionObject transaction
          ? transaction.getSession()
          : null;
    }
  }
}
