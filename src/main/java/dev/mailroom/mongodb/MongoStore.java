package dev.mailroom.mongodb;

import static dev.mailroom.mongodb.MongoErrors.translating;

import com.mongodb.ReadConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.ReplaceOptions;
import dev.mailroom.CurrentAttempt;
import dev.mailroom.Notes;
import dev.mailroom.Outage;
import dev.mailroom.mongodb.Batcher.Call;
import dev.mailroom.names.NameRegistry;
import dev.mailroom.outbox.Numbering;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.pipeline.PipelineServer;
import dev.mailroom.store.Commit;
import dev.mailroom.store.DocKey;
import dev.mailroom.store.FailedLog;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Mark;
import dev.mailroom.store.Publication;
import dev.mailroom.store.Publications;
import dev.mailroom.store.Removal;
import dev.mailroom.store.SkippedRecords;
import dev.mailroom.store.Store;
import dev.mailroom.store.Target;
import dev.mailroom.support.Daemons;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A store in one database of a MongoDB replica set. Callers that commit together share a
 * transaction.
 */
public final class MongoStore implements Store {
  static final ReplaceOptions UPSERT = new ReplaceOptions().upsert(true);

  private final MongoConnection connection;
  private final MongoOptions options;

  private final Layout layout;

  /** For a caller's transaction, which has its own time-out. */
  private final Layout usersLayout;

  private final MongoFailed failed;
  private final Notes notes;
  private final NameRegistry names;
  private final Outbox outbox;
  private final MongoPipelines pipelines;
  private final Batcher<String, Boolean> lookUps;
  private final Batcher<Commit, Outcome> commits;
  private final Set<Target> verified = ConcurrentHashMap.newKeySet();
  private volatile boolean checked;

  private MongoStore(MongoConnection connection, MongoOptions options) {
    this.connection = connection;
    this.options = options;
    this.usersLayout = new Layout(connection, connection.untimed, options.failed());
    this.layout = new Layout(connection, connection.database, options.failed());
    Executor executor = Daemons.named("mongodb");
    this.failed = new MongoFailed(layout, executor);
    this.pipelines = new MongoPipelines(connection, new Slowness(layout), executor);
    this.notes = new MongoNotes(this::layout, executor);
    this.names =
        new NameRegistry(notes, address -> address.equals(connection.address(address.name())));
    this.outbox =
        new Outbox(
            new MongoOutbox(this::layout, executor),
            names,
            (record, reason) -> SkippedRecords.addFailed(this, record, reason));
    this.lookUps = new Batcher<>(options.batchSize(), Duration.ZERO, executor, this::lookUp);
    this.commits =
        new Batcher<>(
            options.batchSize(),
            options.flushInterval(),
            executor,
            new GroupCommit(layout, outbox)::commit);
    // Every copy of a SnapStart snapshot would share the server sessions that these commands open.
    if (!"snap-start".equals(System.getenv("AWS_LAMBDA_INITIALIZATION_TYPE"))) {
      layout();
    }
  }

  /** Checks the server and makes the indexes, once. */
  private Layout layout() {
    if (!checked) {
      MongoErrors.runOrOutage(connection::checkServer);
      MongoErrors.runOrOutage(layout::create);
      checked = true;
    }
    return layout;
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
    MongoConnection connection = MongoConnection.open(uri, options.timeout());
    try {
      return new MongoStore(connection, options);
    } catch (Outage e) {
      connection.close();
      throw new Outage(MongoUri.parse(uri).hosts() + ": " + e.getMessage(), e);
    }
  }

  /** Opens a database on the caller's client, which {@link #close} leaves open. */
  public static MongoStore of(MongoClient client, String database, MongoOptions options) {
    return new MongoStore(MongoConnection.of(client, database, options.timeout()), options);
  }

  /** The store's database, for queues and collections that its commits should reach. */
  public MongoConnection connection() {
    return connection;
  }

  /** Runs the pipelines that the JVM cannot, in this store's database. */
  public PipelineServer pipelines() {
    return pipelines;
  }

  @Override
  public void prepare(Target target) {
    layout().prepare(target);
  }

  @Override
  public void verify(Target target) {
    // Many routes share a target, and a search for duplicates reads all of it.
    if (!verified.contains(target)) {
      MongoErrors.runOrOutage(() -> new TargetSetup(layout(), target).verify());
      verified.add(target);
    }
  }

  @Override
  public boolean isMarked(Mark mark) {
    return lookUps.call(mark.key());
  }

  /** A mark that only the primary has could still be rolled back, so this asks the majority. */
  private void lookUp(List<Call<String, Boolean>> calls) {
    layout();
    List<String> keys = calls.stream().map(Call::input).toList();
    Set<String> found =
        translating(
            () ->
                layout
                    .marks
                    .withReadConcern(ReadConcern.MAJORITY)
                    .find(Filters.in(Target.ID, keys))
                    .batchSize(keys.size() + 1)
                    .map(mark -> mark.getString(Target.ID).getValue())
                    .into(new HashSet<>()));
    calls.forEach(call -> call.answer().complete(found.contains(call.input())));
  }

  @Override
  public Optional<BsonDocument> get(DocKey key) {
    Target target = key.target();
    Ids ids = layout().prepare(target);
    return Optional.ofNullable(
        translating(() -> ids.find(List.of(key), layout.collection(target.name())::find)).get(key));
  }

  @Override
  public Outcome commit(Commit commit) {
    Layout ready = layout();
    Set<DocKey> keys = commit.keys();
    keys.forEach(key -> ready.prepare(key.target()));
    // The usual causes of a conflict. Any other costs a retry, as it does between replicas.
    Set<Object> claims = new HashSet<>(keys);
    claims.add(commit.mark());
    claims.addAll(Numbering.countedLanes(Publication.records(commit.publications())));
    return commits.call(commit, claims);
  }

  @Override
  public void flush() {
    commits.hurry();
  }

  @Override
  public Outbox outbox() {
    return outbox;
  }

  /** The client, whose sessions {@link #addToOutbox(ClientSession, Object)} takes. */
  public MongoClient client() {
    return connection.client;
  }

  /** As {@link #addToOutbox(Object)}, inside the session's transaction. */
  public void addToOutbox(ClientSession session, Object documents) {
    write(session, Publications.of(documents));
  }

  /** As {@link #addToOutbox(String, Object, Object)}, inside the session's transaction. */
  public void addToOutbox(
      ClientSession session, String topic, @Nullable Object key, Object documents) {
    write(session, Publications.of(outbox, topic, key, documents));
  }

  /**
   * The driver's errors pass as they are, so that the caller's {@code withTransaction} can retry.
   */
  private void write(ClientSession session, List<Publication> publications) {
    layout();
    if (session.hasActiveTransaction()) {
      MongoOutbox.write(usersLayout, outbox, session, Finder.reading(session), publications);
    } else {
      session.withTransaction(
          () -> {
            MongoOutbox.write(usersLayout, outbox, session, Finder.reading(session), publications);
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
    List<String> lines =
        new ArrayList<>(List.of("the store's own collections and indexes are ready"));
    targets.stream()
        .map(Target::name)
        .distinct()
        .forEach(name -> lines.add(connection.create(name)));
    targets.forEach(this::prepare);
    return lines;
  }

  @Override
  public Notes notes() {
    return notes;
  }

  @Override
  public NameRegistry names() {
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
