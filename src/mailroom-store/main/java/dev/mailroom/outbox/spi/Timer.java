package dev.mailroom.outbox.spi;

import dev.mailroom.Reject;
import dev.mailroom.internal.Digest;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.spi.Publication;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * A publication that waits for its time.
 *
 * @param key a digest of its {@link #scope} and id. A store keeps one timer for each key.
 * @param revision tells it from the timers that had its key before, or will have it later
 * @param dueAt a whole millisecond, from 1970 to the year 9999
 * @param order sorts the timers that are due at the same time
 * @param content what it publishes, which a store keeps as it is
 */
public record Timer(String key, String revision, Instant dueAt, long order, BsonDocument content)
    implements Publication {
  public static final Comparator<Timer> DUE_FIRST =
      Comparator.comparing(Timer::dueAt).thenComparingLong(Timer::order);

  /** No timer is due after this. */
  public static final Instant LATEST = Instant.parse("9999-12-31T23:59:59Z");

  private static final AtomicLong LAST_ORDER = new AtomicLong();
  private static final String COLLECTION = "collection";
  private static final String SCOPE = "scope";
  private static final String VALUE = "value";

  /** Returns the key of the timer that has this id in a {@link #scope}. */
  public static String key(String scope, String id) {
    return Digest.of("timer", scope, id);
  }

  public static Timer of(String scope, OutboxRecord record, @Nullable String id, Instant time) {
    return of(scope, id, time, record.toBson());
  }

  /** Creates a timer whose value is inserted into a collection of the store. */
  public static Timer of(
      String scope,
      String topic,
      String collection,
      BsonDocument value,
      @Nullable String id,
      Instant time) {
    return of(scope, id, time, inserting(topic, collection, value));
  }

  private static BsonDocument inserting(String topic, String collection, BsonDocument value) {
    return new BsonDocument("topic", new BsonString(topic))
        .append(COLLECTION, new BsonString(collection))
        .append(VALUE, value);
  }

  private static Timer of(String scope, @Nullable String id, Instant time, BsonDocument content) {
    if (time.isAfter(LATEST)) {
      throw new Reject("a timer cannot be due after the year 9999");
    }
    // Rounding up keeps it from being early.
    Instant dueAt =
        time.isBefore(Instant.EPOCH)
            ? Instant.EPOCH
            : time.plusNanos(999_999).truncatedTo(ChronoUnit.MILLIS);
    String revision = UUID.randomUUID().toString();
    long order = LAST_ORDER.updateAndGet(last -> Math.max(last + 1, OutboxRecord.sequenceNow()));
    content.put(SCOPE, new BsonString(scope));
    return new Timer(key(scope, id == null ? revision : id), revision, dueAt, order, content);
  }

  /** Returns the name that stands for its topic, whatever that is called and wherever it sends. */
  public String scope() {
    return content.getString(SCOPE).getValue();
  }

  /** Returns a copy that adds its record under another stored name. */
  public Timer under(String name) {
    return with(toRecord().under(name).toBson());
  }

  /** Returns a copy for another collection. Throws {@link Reject} if its body is not an object. */
  public Timer into(String collection) {
    BsonDocument value = document().orElseGet(() -> JsonToBson.document(toRecord().body()));
    return with(inserting(content.getString("topic").getValue(), collection, value));
  }

  private Timer with(BsonDocument changed) {
    return new Timer(key, revision, dueAt, order, changed.append(SCOPE, content.get(SCOPE)));
  }

  /** Returns a copy that publishes nothing, so that firing it only removes it. */
  public Timer emptied() {
    return new Timer(key, revision, dueAt, order, new BsonDocument());
  }

  /** Returns the collection that its value is inserted into, unless it becomes a record. */
  public Optional<String> collection() {
    return content.containsKey(COLLECTION)
        ? Optional.of(content.getString(COLLECTION).getValue())
        : Optional.empty();
  }

  /** Returns the value that it inserts into its {@link #collection}. */
  public Optional<BsonDocument> document() {
    return collection().map(name -> content.getDocument(VALUE));
  }

  /** Returns what the timers have in common that must fire in their order. */
  public String lane() {
    return content.containsKey("key") ? toRecord().lane() : key;
  }

  /** Returns what to commit when it fires. */
  public List<Publication> publications() {
    if (content.isEmpty()) {
      return List.of();
    }
    return List.of(
        content.containsKey(COLLECTION)
            ? Publication.Insert.of(
                content.getString(COLLECTION).getValue(), content.getDocument(VALUE))
            : new Publication.Queued(toRecord()));
  }

  /** Returns its message as a record, also if that is for a collection. */
  public OutboxRecord toRecord() {
    return content.containsKey(COLLECTION)
        ? OutboxRecord.of(
            content.getString("topic").getValue(),
            null,
            BsonToJson.text(content.getDocument(VALUE)),
            null)
        : OutboxRecord.fromBson(content);
  }

  /** Returns what these timers publish, in their order. */
  public static List<Publication> publications(List<Timer> timers) {
    return timers.stream().flatMap(timer -> timer.publications().stream()).toList();
  }
}
