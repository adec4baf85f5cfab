package dev.mailroom.mongodb;

import static dev.mailroom.mongodb.internal.MongoErrors.translating;

import com.mongodb.ReadConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoClient;
import com.mongodb.client.model.Filters;
import dev.mailroom.Outage;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.internal.Daemons;
import dev.mailroom.mongodb.internal.Cursors;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.MongoUri;
import dev.mailroom.mongodb.internal.store.BatchCommitter;
import dev.mailroom.mongodb.internal.store.IdLookup;
import dev.mailroom.mongodb.internal.store.JoinedSession;
import dev.mailroom.mongodb.internal.store.MongoFailed;
import dev.mailroom.mongodb.internal.store.MongoNotes;
import dev.mailroom.mongodb.internal.store.MongoOutbox;
import dev.mailroom.mongodb.internal.store.MongoPipelines;
import dev.mailroom.mongodb.internal.store.MongoSchema;
import dev.mailroom.mongodb.internal.store.TargetSetup;
import dev.mailroom.mongodb.internal.store.UserTransaction;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Names;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.TransactionalStore;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.internal.commit.Batcher;
import dev.mailroom.store.internal.commit.Batcher.Call;
import dev.mailroom.store.internal.commit.GroupCommit;
import dev.mailroom.store.internal.commit.HotDocuments;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.JoinedTransaction;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.OpenTransaction;
import dev.mailroom.store.spi.PipelineServer;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A store in one database of a MongoDB replica set, version 6.0 or later. It is thread-safe, and
 * callers that commit at the same time share a transaction.
 *
 * <pre>{@code
 * MongoStore store = MongoStore.connect("mongodb://localhost/shop");
 * Inbox staged = Inbox.of(store, "orders", (message, changes) -> ...);
 * Inbox own = store.inbox("billing", (message, tx) -> bills.insertOne(tx.session(), ...));
 * }</pre>
 */
public final class MongoStore implements DocumentStore, TransactionalStore<MongoTransaction> {
  private final Database connection;
  private final MongoOptions options;
  private final MongoSchema schema;

  /** The same collections without the store's timeout, since a caller's transaction has its own. */
  private final MongoSchema untimedSchema;

  private final MongoFailed failed;
  private final Notes notes;
  private final NameRegistry names;
  private final StoreOutbox outbox;
  private final MongoPipelines pipelines;
  private final Batcher<String, Boolean> lookUps;
  private final Batcher<Commit, Outcome> commits;
  private final HotDocuments hotDocuments = new HotDocuments();
  private final Set<Target> verified = ConcurrentHashMap.newKeySet();
  private volatile boolean checked;

  private MongoStore(Database connection, MongoOptions options) {
    this.connection = connection;
    this.options = options;
    this.untimedSchema = new MongoSchema(connection, connection.untimed, options.failed());
    this.schema = new MongoSchema(connection, connection.database, options.failed());
    Executor executor = Daemons.named("mongodb");
    this.failed = new MongoFailed(schema, executor);
    this.pipelines = new MongoPipelines(schema, executor);
    this.notes = new MongoNotes(this::schema, executor);
    this.names =
        new NameRegistry(notes, address -> address.equals(connection.address(address.name())));
    this.outbox =
        new StoreOutbox(
            new MongoOutbox(this::schema, () -> StoreOutbox.of(this), executor), names, this);
    this.lookUps = new Batcher<>(options.batchSize(), executor, this::lookUp);
    GroupCommit group = new GroupCommit(new BatchCommitter(schema, outbox));
    this.commits =
        new Batcher<>(
            Batcher.Sharing.ALL, options.batchSize(), options.flushInterval(), executor, group);
    // Every copy of a SnapStart snapshot would share the server sessions that these commands open.
    if (!"snap-start".equals(System.getenv("AWS_LAMBDA_INITIALIZATION_TYPE"))) {
      schema();
    }
  }

  /** Checks the server and creates the indexes on the first call. */
  private MongoSchema schema() {
    if (!checked) {
      connection.checkServer();
      MongoErrors.runOrOutage(schema::create);
      checked = true;
    }
    return schema;
  }

  /** As {@link #connect(String, MongoOptions)}, with the default options. */
  public static MongoStore connect(String uri) {
    return connect(uri, MongoOptions.DEFAULTS);
  }

  /**
   * Opens the database that the URI names, with a client of its own.
   *
   * @throws Outage if MongoDB cannot be reached, is a standalone server, or is older than 6.0
   */
  public static MongoStore connect(String uri, MongoOptions options) {
    Database connection = Database.open(uri, options.timeout());
    try {
      return new MongoStore(connection, options);
    } catch (Outage e) {
      connection.close();
      throw new Outage(MongoUri.parse(uri).hosts() + ": " + e.getMessage(), e);
    }
  }

  /** Opens a database on the caller's client, which {@link #close} leaves open. */
  public static MongoStore of(MongoClient client, String database, MongoOptions options) {
    return new MongoStore(Database.of(client, database, options.timeout()), options);
  }

  /** Returns the store's database, for queues and collections that its commits should write to. */
  public MongoConnection connection() {
    return connection;
  }

  /** The store also unwraps to a {@link MongoConnection} and to a {@link PipelineServer}. */
  @Override
  public <T> Optional<T> unwrap(Class<T> type) {
    Stream<Object> parts = Stream.of(this, connection, pipelines, hotDocuments);
    return parts.filter(type::isInstance).map(type::cast).findFirst();
  }

  /** Returns the server that runs, in this database, the pipelines that the JVM cannot. */
  public PipelineServer pipelines() {
    return pipelines;
  }

  @Override
  public void prepare(Target target) {
    schema().prepare(target);
  }

  @Override
  public void verify(Target target) {
    // Many routes share a target, and a search for duplicates reads all of it.
    if (!verified.contains(target)) {
      MongoErrors.runOrOutage(() -> new TargetSetup(schema(), target).verify());
      verified.add(target);
    }
  }

  @Override
  public boolean isMarked(Mark mark) {
    return lookUps.call(mark.key());
  }

  /** A mark that only the primary has could be rolled back, so this reads from the majority. */
  private void lookUp(List<Call<String, Boolean>> calls) {
    schema();
    List<String> keys = Call.inputs(calls);
    FindIterable<BsonDocument> marks =
        schema.marks.withReadConcern(ReadConcern.MAJORITY).find(Filters.in(Target.ID, keys));
    Set<String> found = translating(() -> Cursors.byId(marks, keys.size())).keySet();
    calls.forEach(call -> call.answer().complete(found.contains(call.input())));
  }

  @Override
  public Optional<BsonDocument> get(DocKey key) {
    Target target = key.target();
    IdLookup ids = schema().prepare(target);
    return Optional.ofNullable(
        translating(() -> ids.find(List.of(key), schema.collection(target.name())::find)).get(key));
  }

  @Override
  public Optional<BsonDocument> peek(DocKey key) {
    var matches = schema.collection(key.target().name()).find(IdLookup.filter(key));
    return MongoErrors.orOutage(() -> matches.limit(10).into(new ArrayList<>())).stream()
        .filter(key::isIn)
        .findFirst();
  }

  @Override
  public Optional<BsonDocument> tombstone(DocKey key) {
    return MongoErrors.orOutage(() -> schema().tombstone(key));
  }

  @Override
  public void scan(Target target, BiConsumer<DocKey, BsonDocument> action) {
    Cursors.scan(
        schema().collection(target.name()),
        page ->
            page.forEach(one -> DocKey.in(one, target).ifPresent(key -> action.accept(key, one))));
  }

  @Override
  public Outcome commit(Commit commit) {
    return commit(commit, () -> {});
  }

  @Override
  public Outcome commit(Commit commit, Runnable whenQueued) {
    MongoSchema ready = schema();
    commit.keys().forEach(key -> ready.prepare(key.target()));
    return commits.call(commit, GroupCommit.claimsOf(commit, key -> key), whenQueued);
  }

  @Override
  public void hurry() {
    commits.hurry();
  }

  @Override
  public Class<MongoTransaction> transactionType() {
    return MongoTransaction.class;
  }

  @Override
  public Optional<OpenTransaction<MongoTransaction>> begin(
      @Nullable Mark mark, Transaction publisher) {
    return UserTransaction.begin(this, schema(), mark, publisher);
  }

  @Override
  public Outbox outbox() {
    return outbox;
  }

  /** Returns the client, whose sessions {@link #addToOutbox(ClientSession, Object)} takes. */
  public MongoClient client() {
    return connection.client;
  }

  /** As {@link #addToOutbox(Object)}, inside the session's transaction. */
  public void addToOutbox(ClientSession session, Object documents) {
    write(session, Publications.of(documents));
  }

  /**
   * As {@link #addToOutbox(String, Object, Object)}, inside the session's transaction. Two
   * transactions that publish under one key conflict, so run yours in {@code
   * session.withTransaction}, which retries.
   */
  public void addToOutbox(
      ClientSession session, String topic, @Nullable Object key, Object documents) {
    write(session, Publications.of(outbox, topic, key, documents));
  }

  /** Lets code publish with options, or cancel timers, inside the session's transaction. */
  public void join(ClientSession session, Consumer<Transaction> code) {
    write(session, Publications.of(outbox, code));
  }

  /** Joins a session's open transaction, for the adapter of a framework that owns it. */
  public JoinedTransaction joined(ClientSession session) {
    schema();
    return new JoinedSession(this, untimedSchema, session);
  }

  /** The driver's errors are not translated, so that {@code withTransaction} can retry them. */
  private void write(ClientSession session, List<Publication> publications) {
    JoinedTransaction joined = joined(session);
    if (session.hasActiveTransaction()) {
      joined.write(publications);
    } else {
      session.withTransaction(
          () -> {
            joined.write(publications);
            return true;
          });
    }
    // The caller may not have committed yet. Then the change stream wakes the relay.
    outbox.committed(Publication.records(publications), CurrentAttempt.get());
  }

  @Override
  public void addFailed(FailedMessage message) {
    failed.add(message);
  }

  @Override
  public void addFailed(FailedMessage message, Removal removal) {
    failed.add(message, removal);
  }

  @Override
  public FailedLog failedLog() {
    return failed;
  }

  @Override
  public List<String> create(List<Target> targets) {
    List<String> lines = new ArrayList<>();
    lines.add("the store's own collections and indexes are ready");
    targets.stream().map(Target::name).distinct().map(connection::create).forEach(lines::add);
    targets.forEach(this::prepare);
    return lines;
  }

  @Override
  public Notes notes() {
    return notes;
  }

  @Override
  public Names names() {
    return names;
  }

  @Override
  public int usefulConcurrency() {
    return options.usefulConcurrency();
  }

  @Override
  public void close() {
    connection.close();
  }
}
