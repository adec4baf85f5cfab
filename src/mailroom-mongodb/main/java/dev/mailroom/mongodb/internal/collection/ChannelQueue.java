package dev.mailroom.mongodb.internal.collection;

import static dev.mailroom.mongodb.internal.MongoExpressions.call;
import static dev.mailroom.mongodb.internal.MongoExpressions.field;
import static dev.mailroom.mongodb.internal.MongoExpressions.now;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.ACK;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.PAYLOAD;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.TRIES;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.VISIBLE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.mongodb.bulk.BulkWriteResult;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.internal.Digest;
import dev.mailroom.mongodb.internal.Cursors;
import dev.mailroom.mongodb.internal.IndexBuilds;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.mongodb.internal.queue.QueueFormat;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.bson.ObjectIds;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.Target;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * A channel's queue, with one entry for each document that the channel has seen. An entry holds a
 * copy of the latest version until that is applied. Afterwards it keeps only a digest, by which a
 * later scan recognises the version, and its position, which a replay needs.
 *
 * <p>Every write checks the entry that it replaces, so a reader that repeats changes, or has lost
 * its lease without knowing, does no harm.
 */
public final class ChannelQueue {
  static final String DOCUMENT_ID = "documentId";
  public static final String VERSION = "version";
  static final String TYPE = "type";

  /** The message id of a document from a relay, which may insert it again after its removal. */
  public static final String OUTBOX_ID = "outboxId";

  static final String SENT_AT = "sentAt";
  static final String SEQUENCE = "sequence";
  static final String DONE = "done";

  /** The type of an entry that redrives a failed message. */
  static final String TICKET = "mailroom.ticket";

  /** A digest of the event types of the worker that skipped the entry. */
  static final String SKIPPED = "skipped";

  private static final String DIGEST = "digest";

  /** The first cluster time whose changes the entry lacks, or 0 if it predates startFrom. */
  private static final String NEXT = "next";

  /** For an entry without a position, the value of {@link #NEXT} before a scan advanced it. */
  private static final String FIRST_NEXT = "firstNext";

  /** Set once a second version has replaced the first. */
  static final String UPDATED = "updated";

  private static final String GONE_AT = "goneAt";

  /** For a version that was read ahead, the cluster time at which its order is known. */
  private static final String AWAITS = "awaits";

  private static final BsonDateTime NEVER =
      MongoExpressions.date(Instant.parse("9999-01-01T00:00:00Z"));

  /** A larger document does not fit inside an entry, so it is read when it is received. */
  private static final int MAX_COPY_BYTES = Storable.MAX_BYTES - 1024 * 1024;

  private static final int MAX_TYPE_LENGTH = 1000;
  private static final int MAX_TYPES = 500;

  public final MongoCollection<BsonDocument> collection;
  private final CollectionSettings config;

  /**
   * One state of a document, as a change or a scan showed it.
   *
   * @param time the cluster time of the change, or else of the read
   * @param next the first cluster time whose changes this state lacks
   * @param sequence the order among sightings with the same {@code sentAt}
   */
  public record Sighting(
      BsonDocument document, long time, long next, long sentAt, BigInteger sequence, Kind kind) {
    /** Describes a document that was read in a snapshot at this cluster time. */
    static Sighting read(BsonDocument document, long time, long sentAt, long index, Kind kind) {
      return new Sighting(document, time, time + 1, sentAt, ChangePage.sequence(time, index), kind);
    }
  }

  /** How the reader came across a document. */
  public enum Kind {
    CHANGED,
    /** It changed, and only a later state could be read, which is ahead of the change stream. */
    AHEAD,
    SCANNED,
    /** A scan found it, and it predates {@code startFrom}. */
    OLD,
    /** It changed before {@code startFrom}, but in the same second, where the stream starts. */
    BEFORE_CUTOFF
  }

  public ChannelQueue(CollectionSettings config, String channel) {
    this.collection =
        config.connection().collection("mailroom_inbox_" + Digest.of(config.collection(), channel));
    this.config = config;
  }

  /** Finished entries are not in the indexes that find work, so they do not slow the search. */
  void createIndexes(boolean byType) {
    List<IndexModel> indexes = new ArrayList<>();
    for (String field : List.of(VISIBLE, ACK, SKIPPED, AWAITS)) {
      indexes.add(IndexBuilds.index(field, new IndexOptions().sparse(true)));
    }
    Bson finished = Filters.and(Filters.exists(GONE_AT), Filters.eq(DONE, true));
    IndexOptions expiring = new IndexOptions().expireAfter(1L, TimeUnit.DAYS);
    indexes.add(IndexBuilds.index(GONE_AT, expiring.partialFilterExpression(finished)));
    if (byType) {
      IndexOptions waiting = new IndexOptions().partialFilterExpression(Filters.exists(VISIBLE));
      indexes.add(new IndexModel(Indexes.ascending(TYPE, VISIBLE), waiting));
    }
    IndexBuilds.create(collection, indexes.toArray(IndexModel[]::new));
  }

  static String keyOf(BsonDocument document) {
    return key(document.get(Target.ID, BsonNull.VALUE));
  }

  static String key(BsonValue documentId) {
    return digest(Payloads.bytes(new BsonDocument(Target.ID, documentId)));
  }

  /** Queues the sightings that are new versions. Each must be of a different document. */
  public void offer(List<Sighting> sightings) {
    Map<String, Sighting> byKey = new LinkedHashMap<>();
    sightings.forEach(one -> byKey.put(keyOf(one.document), one));
    if (byKey.isEmpty()) {
      return;
    }
    Map<String, BsonDocument> known = findEntries(byKey.keySet());
    List<WriteModel<BsonDocument>> writes = new ArrayList<>();
    byKey.forEach((key, sighting) -> toWrite(key, sighting, known.get(key)).ifPresent(writes::add));
    if (writes.isEmpty()) {
      return;
    }
    BulkWriteResult result = collection.bulkWrite(writes, new BulkWriteOptions().ordered(false));
    if (result.getInsertedCount() + result.getMatchedCount() < writes.size()) {
      throw new Outage("another replica copied the same changes");
    }
  }

  /** Returns the entries with these keys, without their copies of the documents. */
  Map<String, BsonDocument> findEntries(Collection<String> keys) {
    var entries = collection.find(Filters.in(Target.ID, keys));
    return Cursors.byId(entries.projection(Projections.exclude(PAYLOAD)), keys.size());
  }

  static boolean isFromBeforeTheStart(BsonDocument entry) {
    return entry.getNumber(NEXT).longValue() == 0;
  }

  /** Returns the update that finishes an entry, and keeps only what a scan or a replay needs. */
  static Bson done() {
    return Updates.combine(
        Updates.set(DONE, true),
        unset(VISIBLE, ACK, PAYLOAD, TRIES),
        unset(DOCUMENT_ID, VERSION, OUTBOX_ID, TYPE, SKIPPED));
  }

  static Bson unset(String... fields) {
    return Updates.combine(Stream.of(fields).map(Updates::unset).toList());
  }

  private Optional<WriteModel<BsonDocument>> toWrite(
      String key, Sighting sighting, @Nullable BsonDocument entry) {
    BsonString digest = digestOf(sighting.document);
    if (entry == null) {
      BsonDocument fresh = new BsonDocument(Target.ID, new BsonString(key)).append(DIGEST, digest);
      if (sighting.kind == Kind.OLD || sighting.kind == Kind.BEFORE_CUTOFF) {
        fresh.append(NEXT, new BsonInt64(0)).append(DONE, BsonBoolean.TRUE);
      } else {
        fresh.put(VISIBLE, sighting.kind == Kind.AHEAD ? NEVER : now());
        fresh.putAll(versionFields(sighting, true));
      }
      return Optional.of(new InsertOneModel<>(fresh));
    }
    Bson sameDigest = Filters.eq(DIGEST, entry.get(DIGEST));
    Bson unchanged = Filters.and(Filters.eq(key), Filters.eq(NEXT, entry.get(NEXT)), sameDigest);
    if (sighting.kind != Kind.BEFORE_CUTOFF && isNew(sighting, digest, entry)) {
      return Optional.of(new UpdateOneModel<>(unchanged, newVersion(sighting, digest, entry)));
    }
    return sameVersion(sighting, digest, entry)
        .map(update -> new UpdateOneModel<>(unchanged, update));
  }

  /** Returns the pipeline that replaces an entry's version with the one that was seen. */
  private List<Bson> newVersion(Sighting sighting, BsonString digest, BsonDocument entry) {
    BsonDocument set = new BsonDocument(DIGEST, digest).append(UPDATED, BsonBoolean.TRUE);
    versionFields(sighting, entry.containsKey(GONE_AT))
        .forEach((name, value) -> set.put(name, MongoExpressions.literal(value)));
    BsonValue due = sighting.kind == Kind.AHEAD ? NEVER : call("$min", field(VISIBLE), now());
    // A version that is running keeps its lease, so that the next one cannot overtake it.
    set.put(VISIBLE, call("$cond", field(ACK), field(VISIBLE), due));
    return List.of(
        Aggregates.unset(
            DONE, AWAITS, GONE_AT, TRIES, PAYLOAD, TYPE, OUTBOX_ID, SKIPPED, FIRST_NEXT),
        new BsonDocument("$set", set));
  }

  /** Returns what an entry must record, if anything, about a sighting that is no new version. */
  private static Optional<Bson> sameVersion(
      Sighting sighting, BsonString digest, BsonDocument entry) {
    if (sighting.kind == Kind.BEFORE_CUTOFF) {
      return isFromBeforeTheStart(entry)
          ? Optional.of(Updates.set(DIGEST, digest))
          : Optional.empty();
    }
    if (entry.containsKey(AWAITS) && entry.containsKey(VERSION) && sighting.kind != Kind.SCANNED) {
      Bson sentAt = Updates.max(SENT_AT, new BsonDateTime(sighting.sentAt));
      return Optional.of(
          Updates.combine(sentAt, Updates.set(SEQUENCE, sighting.sequence.toString())));
    }
    // The document may have changed and changed back. Advancing next keeps a lagging reader from
    // queueing the state in between.
    long next = entry.getNumber(NEXT).longValue();
    if (next == 0 || next >= sighting.next) {
      return Optional.empty();
    }
    Bson advance = Updates.max(NEXT, sighting.next);
    return Optional.of(
        entry.containsKey(SEQUENCE)
            ? advance
            : Updates.combine(advance, Updates.min(FIRST_NEXT, next)));
  }

  /** Returns the cluster time that tells most about an entry that has lost its position. */
  static long firstNext(BsonDocument entry) {
    return entry.getNumber(FIRST_NEXT, entry.getNumber(NEXT)).longValue();
  }

  private boolean isNew(Sighting sighting, BsonString digest, BsonDocument entry) {
    boolean isFromScan = sighting.kind == Kind.SCANNED || sighting.kind == Kind.OLD;
    if (config.insertsOnly() && isFromScan && !entry.containsKey(GONE_AT)) {
      return false;
    }
    long next = entry.getNumber(NEXT).longValue();
    // A baseline scan may have read the document after the change that the stream now reports.
    return sighting.time >= next
        && (!digest.equals(entry.get(DIGEST))
            || (next == 0 && (sighting.kind == Kind.CHANGED || sighting.kind == Kind.AHEAD))
            || (entry.containsKey(GONE_AT) && sighting.time > next));
  }

  private BsonDocument versionFields(Sighting sighting, boolean isFirst) {
    BsonDocument fields =
        new BsonDocument(DOCUMENT_ID, sighting.document.get(Target.ID, BsonNull.VALUE))
            .append(VERSION, new BsonString(ObjectIds.next().getValue().toHexString()))
            .append(NEXT, new BsonInt64(sighting.next))
            .append(SENT_AT, new BsonDateTime(sighting.sentAt))
            .append(SEQUENCE, new BsonString(sighting.sequence.toString()));
    BsonValue outboxId = FieldPaths.at(sighting.document, Bookkeeping.FIELD + "." + OUTBOX_ID);
    if (isFirst && outboxId instanceof BsonString id) {
      fields.put(OUTBOX_ID, id);
    }
    if (sighting.kind == Kind.AHEAD) {
      fields.put(AWAITS, new BsonInt64(sighting.next - 1));
    }
    List<BsonString> types =
        Payloads.eventTypes(sighting.document, config.eventTypeField()).stream()
            .filter(type -> type.length() <= MAX_TYPE_LENGTH)
            .limit(MAX_TYPES)
            .map(BsonString::new)
            .toList();
    if (!types.isEmpty()) {
      fields.put(TYPE, types.size() == 1 ? types.get(0) : new BsonArray(types));
    }
    byte[] copy = Payloads.bytes(sighting.document);
    return copy.length > MAX_COPY_BYTES ? fields : fields.append(PAYLOAD, new BsonBinary(copy));
  }

  /** Builds an entry that redrives a failed message. It expires once it is done. */
  BsonDocument ticket(Publisher.Outgoing ticket) {
    BsonDateTime now = now();
    Sighting empty =
        new Sighting(new BsonDocument(), 0, 0, now.getValue(), BigInteger.ZERO, Kind.SCANNED);
    return versionFields(empty, false)
        .append(Target.ID, new BsonString(ticket.id()))
        .append(TYPE, new BsonString(TICKET))
        .append(VISIBLE, now)
        .append(GONE_AT, now)
        .append(QueueFormat.ATTRIBUTES, QueueFormat.toBson(ticket.attributes()));
  }

  /** Shows the versions that were read ahead, once the changes up to this time are known. */
  void revealUpTo(long time) {
    BsonValue visible = call("$cond", call("$eq", field(VISIBLE), NEVER), now(), field(VISIBLE));
    Bson show = new BsonDocument("$set", new BsonDocument(VISIBLE, visible));
    collection.updateMany(Filters.lte(AWAITS, time), List.of(show, Aggregates.unset(AWAITS)));
  }

  /** Records deletes, given as cluster times by key. A waiting version is still delivered. */
  void recordDeletes(Map<String, Long> deletes) {
    List<WriteModel<BsonDocument>> writes = new ArrayList<>();
    for (Map.Entry<String, Long> delete : deletes.entrySet()) {
      Bson older = Filters.and(Filters.eq(delete.getKey()), Filters.lte(NEXT, delete.getValue()));
      writes.add(new UpdateOneModel<>(older, Updates.set(GONE_AT, now())));
    }
    if (!writes.isEmpty()) {
      collection.bulkWrite(writes);
    }
  }

  /** Returns whether the document is still the version that the entry records. */
  static boolean isCurrent(BsonDocument entry, BsonDocument document) {
    return digestOf(document).equals(entry.get(DIGEST));
  }

  private static BsonString digestOf(BsonDocument document) {
    return new BsonString(digest(Payloads.bytes(Bookkeeping.without(document))));
  }

  private static String digest(byte[] bytes) {
    return Digest.of(new String(bytes, ISO_8859_1));
  }
}
