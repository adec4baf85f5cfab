package dev.mailroom.mongodb;

import static dev.mailroom.mongodb.MongoErrors.translating;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.Sorts;
import dev.mailroom.CurrentAttempt;
import dev.mailroom.Daemons;
import dev.mailroom.Outage;
import dev.mailroom.mongodb.Batcher.Call;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.pipeline.PipelineServer;
import dev.mailroom.store.Commit;
import dev.mailroom.store.DocKey;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Mark;
import dev.mailroom.store.Publication;
import dev.mailroom.store.Publications;
import dev.mailroom.store.Store;
import dev.mailroom.store.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;

/**
 * A store in one database of a MongoDB replica set. Callers that commit together share a
 * transaction.
 */
public final class MongoStore implements Store {
  static final ReplaceOptions UPSERT = new ReplaceOptions().upsert(true);

  private final MongoClient client;
  private final boolean ownsClient;
  private final MongoOptions options;
  private final MongoDatabase database;
  private final Layout layout;

  /** For a caller's transaction, which has its own time-out. */
  private final Layout usersLayout;

  private final Outbox outbox;
  private final MongoPipelines pipelines;
  private final Batcher<String, Boolean> lookUps;
  private final Batcher<Commit, Outcome> commits;
  private volatile boolean checked;

  private MongoStore(MongoClient client, boolean ownsClient, String name, MongoOptions options) {
    this.client = client;
    this.ownsClient = ownsClient;
    this.options = options;
    // The guarantees rest on these, so the URI's own settings do not apply.
    MongoDatabase untimed =
        client
            .getDatabase(name)
            .withCodecRegistry(MongoClientSettings.getDefaultCodecRegistry())
            .withReadPreference(ReadPreference.primary())
            .withReadConcern(ReadConcern.LOCAL)
            .withWriteConcern(WriteConcern.MAJORITY);
    this.usersLayout = new Layout(untimed, options.failed());
    this.database = untimed.withTimeout(options.timeout().toMillis(), TimeUnit.MILLISECONDS);
    this.layout = new Layout(database, options.failed());
    Executor executor = Daemons.named("mongodb");
    this.pipelines = new MongoPipelines(database, new Slowness(layout), executor);
    this.outbox = new Outbox(new MongoOutbox(this::layout, executor));
    this.lookUps = new Batcher<>(options.batchSize(), Duration.ZERO, executor, this::lookUp);
    this.commits =
        new Batcher<>(
            options.batchSize(),
            options.flushInterval(),
            executor,
            new GroupCommit(client, layout, options.timeout())::commit);
    // Every copy of a SnapStart snapshot would share the server sessions that these commands open.
    if (!"snap-start".equals(System.getenv("AWS_LAMBDA_INITIALIZATION_TYPE"))) {
      layout();
    }
  }

  /** Checks the server and makes the indexes, once. */
  private Layout layout() {
    if (!checked) {
      try {
        checkReplicaSet(database);
        layout.create();
      } catch (MongoException e) {
        throw new Outage(MongoErrors.describe(e), e);
      }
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
   * @throws Outage if MongoDB cannot be reached, or is a standalone server
   */
  public static MongoStore connect(String uri, MongoOptions options) {
    MongoUri parsed = MongoUri.parse(uri);
    MongoClient client =
        MongoClients.create(
            MongoClientSettings.builder()
                .applicationName("mailroom")
                .applyToClusterSettings(
                    cluster -> cluster.serverSelectionTimeout(10, TimeUnit.SECONDS))
                .applyConnectionString(new ConnectionString(uri))
                .build());
    try {
      return new MongoStore(client, true, parsed.database(), options);
    } catch (Outage e) {
      client.close();
      throw new Outage(parsed.hosts() + ": " + e.getMessage(), e);
    }
  }

  /** Opens a database on the caller's client, which {@link #close} leaves open. */
  public static MongoStore of(MongoClient client, String database, MongoOptions options) {
    return new MongoStore(client, false, database, options);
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
    prepare(target);

    // MongoDB also matches inside arrays and by collation, and a commit takes neither for the key.
    return translating(
            () ->
                Optional.ofNullable(layout.collection(target.name()).find(Ids.filter(key)).first()))
        .filter(found -> DocKey.in(found, target).equals(Optional.of(key)));
  }

  @Override
  public Outcome commit(Commit commit) {
    Layout ready = layout();
    commit.keys().forEach(key -> ready.prepare(key.target()));
    return commits.call(commit);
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
    return client;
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
      MongoOutbox.write(usersLayout, session, publications);
    } else {
      session.withTransaction(
          () -> {
            MongoOutbox.write(usersLayout, session, publications);
            return true;
          });
    }
    // The caller may not have committed yet. Then the change stream wakes the relay.
    outbox.committed(Publication.records(publications), CurrentAttempt.get());
  }

  @Override
  public void addFailed(FailedMessage message) {
    try {
      layout.failed.replaceOne(Filters.eq(message.key()), message.toBson(), UPSERT);
    } catch (MongoException e) {
      throw new Outage("cannot write to " + options.failed() + ": " + MongoErrors.describe(e), e);
    }
  }

  @Override
  public List<FailedMessage> failed(int limit) {
    return translating(
        () ->
            layout
                .failed
                .find(Filters.and(Filters.exists("failedAt"), Filters.exists("worker")))
                .sort(Sorts.ascending("failedAt"))
                .limit(limit)
                .map(FailedMessage::fromBson)
                .into(new ArrayList<>()));
  }

  /** One batch fills while another commits. */
  @Override
  public int usefulConcurrency() {
    return 2 * options.batchSize();
  }

  @Override
  public void close() {
    if (ownsClient) {
      client.close();
    }
  }

  private static void checkReplicaSet(MongoDatabase database) {
    BsonDocument hello =
        database.runCommand(new BsonDocument("hello", new BsonInt32(1)), BsonDocument.class);
    // A router of a sharded cluster has no set name, but says "isdbgrid" in msg.
    if (!hello.containsKey("setName") && !hello.containsKey("msg")) {
      throw new Outage(
          "MongoDB is a standalone server, and transactions need a replica set; start mongod with"
              + " --replSet rs0 and run rs.initiate() once");
    }
  }
}
