package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoDatabase;
import dev.mailroom.mongodb.MongoTransaction;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.outbox.spi.Numbering;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.spi.Conflict;
import dev.mailroom.store.spi.ForwardingTransaction;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.OpenTransaction;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.TransactionStarter;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A MongoDB transaction for the user's own code, on a session of the store's. */
public final class UserTransaction implements OpenTransaction<MongoTransaction> {

  private static final Set<String> ENDING =
      Set.of("commitTransaction", "abortTransaction", "startTransaction", "withTransaction");

  private final MongoSchema schema;
  private final JoinedSession joined;
  private final Transaction publisher;
  private final ClientSession session;

  private UserTransaction(InboxStore store, MongoSchema schema, Transaction publisher) {
    this.schema = schema;
    this.publisher = publisher;
    this.session = schema.connection.startTransaction();
    this.joined = new JoinedSession(store, schema, session);
  }

  /** Implements {@link TransactionStarter#begin}. */
  public static Optional<OpenTransaction<MongoTransaction>> begin(
      InboxStore store, MongoSchema schema, @Nullable Mark mark, Transaction publisher) {
    UserTransaction transaction = new UserTransaction(store, schema, publisher);
    boolean isNew = false;
    try {
      isNew = mark == null || transaction.joined.mark(mark);
    } finally {
      if (!isNew) {
        transaction.close();
      }
    }
    return isNew ? Optional.of(transaction) : Optional.empty();
  }

  @Override
  public MongoTransaction forUser() {
    Object guarded =
        Proxy.newProxyInstance(
            ClientSession.class.getClassLoader(),
            new Class<?>[] {ClientSession.class},
            (proxy, method, arguments) -> callSession(method, arguments));
    String name = schema.connection.database.getName();
    return new ForUser(
        (ClientSession) guarded, schema.connection.client.getDatabase(name), publisher);
  }

  private static final class ForUser extends ForwardingTransaction implements MongoTransaction {
    private final ClientSession session;
    private final MongoDatabase database;

    ForUser(ClientSession session, MongoDatabase database, Transaction publisher) {
      super(publisher);
      this.session = session;
      this.database = database;
    }

    @Override
    public ClientSession session() {
      return session;
    }

    @Override
    public MongoDatabase database() {
      return database;
    }
  }

  private @Nullable Object callSession(Method method, Object @Nullable [] arguments)
      throws Throwable {
    if (ENDING.contains(method.getName())) {
      throw new IllegalStateException(
          "Mailroom ends this transaction, so do not call "
              + method.getName()
              + "; return to commit, or throw to roll back");
    }
    try {
      return method.getName().equals("close") ? null : method.invoke(session, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }

  @Override
  public boolean commit(List<Publication> publications, @Nullable Removal removal) {
    boolean committing = false;
    try {
      joined.write(publications);
      Removals.apply(schema, session, removal == null ? List.of() : List.of(removal));
      committing = true;
      session.commitTransaction();
      return true;
    } catch (MongoException e) {
      if (!committing && MongoErrors.isTimeOut(e)) {
        throw joined.timedOut(e);
      }
      if (!MongoErrors.isConflict(e)) {
        throw MongoErrors.translate(e);
      }
      Conflict conflict = JoinedSession.conflict(e, e);
      throw Numbering.countedLanes(Publication.records(publications)).stream()
          .min(Comparator.naturalOrder())
          .map(conflict::over)
          .orElse(conflict);
    }
  }

  @Override
  public Optional<RuntimeException> translate(Exception thrown) {
    return joined.translate(thrown);
  }

  /** The driver sends nothing from an interrupted thread, and the locks would stay for a minute. */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    try {
      session.close();
    } catch (MongoException endsOnTheServer) {
      // MongoDB aborts the transaction by itself when its lifetime is over.
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
