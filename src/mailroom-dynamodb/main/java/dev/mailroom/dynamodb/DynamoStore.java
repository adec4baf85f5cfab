package dev.mailroom.dynamodb;

import dev.mailroom.Outage;
import dev.mailroom.dynamodb.internal.Attributes;
import dev.mailroom.dynamodb.internal.BatchCommitter;
import dev.mailroom.dynamodb.internal.CommitPlanner;
import dev.mailroom.dynamodb.internal.DynamoErrors;
import dev.mailroom.dynamodb.internal.DynamoFailed;
import dev.mailroom.dynamodb.internal.DynamoNotes;
import dev.mailroom.dynamodb.internal.DynamoOutbox;
import dev.mailroom.dynamodb.internal.ItemAddress;
import dev.mailroom.dynamodb.internal.Table;
import dev.mailroom.dynamodb.internal.TableAdmin;
import dev.mailroom.dynamodb.internal.TargetScan;
import dev.mailroom.dynamodb.internal.UserTransaction;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.CurrentAttempt;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.aws.Aws;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Names;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.TransactionalStore;
import dev.mailroom.store.internal.BsonMapper;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.internal.StripedLock;
import dev.mailroom.store.internal.commit.Batcher;
import dev.mailroom.store.internal.commit.GroupCommit;
import dev.mailroom.store.internal.commit.HotDocuments;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.OpenTransaction;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.KeySchemaElement;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;

/**
 * A store in one DynamoDB table, which commits each message in a transaction of its own. Only
 * messages that would conflict with each other share one. It is thread-safe, and makes no request
 * until its first use.
 *
 * <pre>{@code
 * Store store = DynamoStore.open("mailroom", Map.of("stock", new TargetTable("Stock", "sku")));
 * }</pre>
 */
public final class DynamoStore implements DocumentStore, TransactionalStore<DynamoTransaction> {
  /** The default concurrency. It leaves some of the client's 100 connections to the relay. */
  public static final int USEFUL_CONCURRENCY = 64;

  /** So many messages fit in a transaction's 100 actions if each writes and publishes once. */
  private static final int BATCH_SIZE = 16;

  private static final Backoff BACKOFF = new Backoff(10, 500);

  private final Table table;
  private final boolean ownsClient;
  private final Map<String, TargetTable> targets;
  private final CommitPlanner planner;
  private final DynamoOutbox records;
  private final StoreOutbox outbox;
  private final DynamoFailed failed;
  private final Notes notes;
  private final NameRegistry names;
  private final Map<String, List<String>> checkedKeys = new ConcurrentHashMap<>();

  private final Batcher<Commit, Outcome> commits;
  private final HotDocuments hotDocuments = new HotDocuments();

  /**
   * Serializes the users' transactions that publish under one key, which would cancel each other.
   */
  private final StripedLock commitLock = new StripedLock();

  private DynamoStore(
      DynamoDbClient client, boolean ownsClient, String name, Map<String, TargetTable> targets) {
    this.table = new Table(client, name);
    this.ownsClient = ownsClient;
    this.targets = Map.copyOf(targets);
    this.planner = new CommitPlanner(table, this::addressOf);
    this.failed = new DynamoFailed(table);
    this.notes = new DynamoNotes(table);
    this.names = new NameRegistry(notes, address -> false);
    this.records = new DynamoOutbox(planner);
    this.outbox = new StoreOutbox(records, names, this);
    GroupCommit group = new GroupCommit(new BatchCommitter(planner));
    this.commits =
        new Batcher<>(
            Batcher.Sharing.RELATED, BATCH_SIZE, Duration.ZERO, Daemons.named("dynamodb"), group);
  }

  /** Opens a table, given by name or ARN, with a new client that {@link #close} closes. */
  public static DynamoStore open(String table) {
    return open(table, Map.of());
  }

  /** Opens a table, and keeps the named targets in existing tables of the same region. */
  public static DynamoStore open(String table, Map<String, TargetTable> targets) {
    // Jackson and the SDK each take long to load, so a cold start loads them side by side.
    Daemons.named("warm-up").execute(BsonMapper::standard);
    Region region = Aws.region(Aws.regionOf(table));
    for (TargetTable target : targets.values()) {
      if (!Aws.regionOf(target.table()).orElse(region.id()).equals(region.id())) {
        throw new IllegalArgumentException(
            "the table %s is not in %s, as Mailroom's is, and a transaction cannot span regions"
                .formatted(target.table(), region));
      }
    }
    DynamoDbClient client =
        DynamoDbClient.builder().region(region).httpClientBuilder(Aws.http(Aws.TIMEOUT)).build();
    return new DynamoStore(client, true, table, targets);
  }

  /** Opens a table on the caller's client, which {@link #close} leaves open. */
  public static DynamoStore of(
      DynamoDbClient client, String table, Map<String, TargetTable> targets) {
    return new DynamoStore(client, false, table, targets);
  }

  /** Creates Mailroom's table, as the SAM template does, unless it exists. Waits until ready. */
  public static void createTable(DynamoDbClient client, String table) {
    new TableAdmin(new Table(client, table)).create();
  }

  @Override
  public void prepare(Target target) {
    TargetTable existing = targets.get(target.name());
    if (existing != null) {
      checkDocIdFields(target, existing.keys());
      checkKeys(existing.table(), existing.keys());
    } else if (target.name().contains("#")) {
      throw new IllegalArgumentException("in DynamoDB, a target's name cannot hold a #");
    }
    checkKeys(table.name, List.of(Table.PK, Table.SK));
  }

  private static void checkDocIdFields(Target target, List<String> keys) {
    List<String> fields = target.docIdFields();
    if (fields.size() != keys.size()
        || keys.stream()
            .anyMatch(key -> fields.contains(key) && fields.indexOf(key) != keys.indexOf(key))) {
      throw new IllegalArgumentException(
          "the table of \"%s\" has the key %s, so its docIdField needs one field for each, in that order, and not %s"
              .formatted(target.name(), keys, fields));
    }
  }

  /** The documents of a table with a sort key are identified by both keys. */
  @Override
  public Target target(String name) {
    TargetTable existing = targets.get(name);
    return existing == null || existing.sortKey() == null
        ? Target.named(name)
        : new Target(name, existing.keys());
  }

  /** Checks a table's keys. Wrong keys make every request invalid, which would blame messages. */
  private void checkKeys(String name, List<String> keys) {
    if (keys.equals(checkedKeys.get(name))) {
      return;
    }
    List<String> actual;
    try {
      actual =
          table.describe(name).keySchema().stream().map(KeySchemaElement::attributeName).toList();
    } catch (SdkException e) {
      throw DynamoErrors.outage(name, e);
    }
    if (!actual.equals(keys)) {
      String fix =
          name.equals(table.name)
              ? "use a table that `mailroom init` has made"
              : "correct the target's key";
      throw new Outage(
          "the DynamoDB table \"%s\" has the key %s, and Mailroom expects %s; %s"
              .formatted(
                  name, Json.text(Json.mapper(), actual), Json.text(Json.mapper(), keys), fix));
    }
    checkedKeys.put(name, keys);
  }

  @Override
  public boolean isMarked(Mark mark) {
    return table.orOutage(() -> planner.isMarked(mark.key()));
  }

  @Override
  public Optional<BsonDocument> get(DocKey key) {
    ItemAddress address = addressOf(key);
    try {
      return address.toDocument(table.get(address.table(), address.key()));
    } catch (SdkException e) {
      throw DynamoErrors.translate(address.table(), e);
    }
  }

  @Override
  public Optional<BsonDocument> peek(DocKey key) {
    try {
      return DocumentStore.super.peek(key);
    } catch (Outage e) {
      // An existing table refuses a key of another type than its own.
      if (e.getCause() instanceof SdkException error && DynamoErrors.isInvalid(error)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  @Override
  public Optional<BsonDocument> tombstone(DocKey key) {
    return table.orOutage(() -> planner.tombstone(key));
  }

  /** DynamoDB has no index of a target's items, so this reads the whole table. */
  @Override
  public void scan(Target target, BiConsumer<DocKey, BsonDocument> action) {
    prepare(target);
    new TargetScan(table, target, targets.get(target.name())).run(action);
  }

  /** Several targets can share an existing table, and so an item. */
  @Override
  public String placeOf(DocKey key) {
    return addressOf(key).place();
  }

  @Override
  public BsonValue asStored(BsonValue value) {
    return Attributes.asStored(value);
  }

  @Override
  public Outcome commit(Commit commit) {
    return commit(commit, () -> {});
  }

  @Override
  public Outcome commit(Commit commit, Runnable whenQueued) {
    try {
      return commits.call(commit, GroupCommit.claimsOf(commit, this::placeOf), whenQueued);
    } finally {
      // The records are expected even after an error, since the transaction may have committed.
      records.expect(Publication.records(commit.publications()));
    }
  }

  @Override
  public <T> Optional<T> unwrap(Class<T> type) {
    return Stream.of(this, hotDocuments).filter(type::isInstance).map(type::cast).findFirst();
  }

  @Override
  public Class<DynamoTransaction> transactionType() {
    return DynamoTransaction.class;
  }

  @Override
  public Optional<OpenTransaction<DynamoTransaction>> begin(
      @Nullable Mark mark, Transaction publisher) {
    // With wrong keys every transaction would be invalid, and the user's actions would be blamed.
    checkKeys(table.name, List.of(Table.PK, Table.SK));
    if (mark != null && isMarked(mark)) {
      return Optional.empty();
    }
    return Optional.of(new UserTransaction(planner, records, commitLock, mark, publisher));
  }

  @Override
  public Outbox outbox() {
    return outbox;
  }

  /** Returns the store's client, for your own reads. */
  public DynamoDbClient client() {
    return table.client;
  }

  /** Does {@link #addToOutbox(Object)} in one transaction with the caller's own actions. */
  public void addToOutbox(List<TransactWriteItem> actions, Object documents) {
    transactWith(actions, Publications.of(documents));
  }

  /**
   * Does {@link #addToOutbox(String, Object, Object)} in one transaction with the caller's own
   * actions. If one of those cancels the transaction, this throws the SDK's exception, in which the
   * reasons for the caller's actions come first. To publish to several topics, use {@link
   * #transact}.
   */
  public void addToOutbox(
      List<TransactWriteItem> actions, String topic, @Nullable Object key, Object documents) {
    transactWith(actions, Publications.of(outbox, topic, key, documents));
  }

  private void transactWith(List<TransactWriteItem> own, List<Publication> publications) {
    for (int tries = 1; ; tries++) {
      List<TransactWriteItem> actions = new ArrayList<>(own);
      actions.addAll(planner.publish(publications));
      CommitPlanner.checkCount(actions.size());
      try {
        table.transact(actions);
        records.expect(Publication.records(publications));
        outbox.committed(Publication.records(publications), CurrentAttempt.get());
        return;
      } catch (TransactionCanceledException e) {
        List<String> reasons = DynamoErrors.reasons(e);
        if (!DynamoErrors.isRace(reasons)
            || !reasons.subList(0, own.size()).stream().allMatch("None"::equals)) {
          throw e;
        }
        planner.checkIdsAreFree(publications);
        BACKOFF.sleepAfter(tries);
      }
    }
  }

  @Override
  public void addFailed(FailedMessage message) {
    failed.add(message);
  }

  @Override
  public FailedLog failedLog() {
    return failed;
  }

  @Override
  public List<String> create(List<Target> wanted) {
    String made = new TableAdmin(table).create();
    wanted.forEach(this::prepare);
    return List.of(made);
  }

  @Override
  public void verify() {
    checkKeys(table.name, List.of(Table.PK, Table.SK));
    new TableAdmin(table).verifyIndex();
    targets.values().forEach(target -> checkKeys(target.table(), target.keys()));
  }

  @Override
  public void verify(Target target) {
    prepare(target);
  }

  @Override
  public List<String> warnings() {
    return new TableAdmin(table).warnings();
  }

  @Override
  public NumberAddition numberAddition() {
    return NumberAddition.EXACT;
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
    return USEFUL_CONCURRENCY;
  }

  @Override
  public void close() {
    if (ownsClient) {
      table.client.close();
    }
  }

  private ItemAddress addressOf(DocKey key) {
    prepare(key.target());
    return ItemAddress.of(key, table.name, targets.get(key.target().name()));
  }
}
