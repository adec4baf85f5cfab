package dev.mailroom.store.internal;

import dev.mailroom.JsonCodec;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Trace;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.spi.Tracer;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.Publication;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What one run of the user's code publishes, kept in memory until the commit. */
public final class StagedPublications implements Transaction {
  private final StoreOutbox outbox;
  private final Supplier<BsonMapper> mapper;
  private final @Nullable Message cause;
  private final List<Publication> staged = new ArrayList<>();

  private @Nullable Outage outage;
  private boolean closed;

  /** Stages publications that belong to no message. */
  public StagedPublications(StoreOutbox outbox) {
    this(outbox, BsonMapper::standard, null);
  }

  /** The records carry the tracing headers of the message that causes them. */
  StagedPublications(StoreOutbox outbox, Supplier<BsonMapper> mapper, @Nullable Message cause) {
    this.outbox = outbox;
    this.mapper = mapper;
    this.cause = cause;
  }

  /** The user's code may have read anything, so a record's sequence serves as its version. */
  @Override
  public void publish(String topic, @Nullable Object key, Object value, PublishOptions options) {
    publish(topic, key, value, options, null);
  }

  void publish(
      String topic,
      @Nullable Object key,
      Object value,
      PublishOptions options,
      @Nullable Version version) {
    BsonValue bsonKey = key == null ? null : mapper.get().toBson(key);
    JsonCodec codec =
        (cause == null ? Optional.<JsonCodec>empty() : cause.codec()).orElse(outbox.relays().codec);
    if (codec == null || BsonMapper.isBson(value)) {
      add(
          topic,
          bsonKey,
          () -> mapper.get().toBson(value),
          () -> mapper.get().toText(value),
          options,
          version);
    } else {
      String body = codec.write(value);
      add(topic, bsonKey, () -> JsonToBson.any(body), () -> body, options, version);
    }
  }

  /** Stages a value, and computes only the form, BSON or text, that the topic needs. */
  synchronized void add(
      String topic,
      @Nullable BsonValue key,
      Supplier<BsonValue> value,
      Supplier<String> body,
      PublishOptions options,
      @Nullable Version version) {
    Instant dueAt = options.dueAt(outbox.relays().clock).orElse(null);
    String timerId = options.timerId().orElse(null);
    // A timer gets its version when it fires.
    String carried =
        version == null || dueAt != null ? null : version.ofPublication(staged.size()).toText();
    String collection = outbox.topics().collection(topic).orElse(null);
    if (collection == null) {
      Supplier<OutboxRecord> record = () -> toRecord(topic, key, body.get(), options, carried);
      stage(
          () ->
              dueAt == null
                  ? new Publication.Queued(record.get())
                  : Timer.of(scopeCancellingOthers(topic, timerId), record.get(), timerId, dueAt));
      return;
    }
    if (!options.attributes().isEmpty()) {
      throw new Reject(
          "cannot publish to \"" + topic + "\": a collection's documents have no attributes");
    }
    outbox.topics().check(topic, body);
    BsonValue document = value.get();
    Publication.Insert insert = Publication.Insert.of(collection, document);
    if (carried != null && outbox.topics().carriesVersions(topic)) {
      insert.document().put(Bookkeeping.FIELD, Bookkeeping.carrying(carried));
    }
    stage(
        () ->
            dueAt == null
                ? insert
                : Timer.of(
                    scopeCancellingOthers(topic, timerId),
                    topic,
                    collection,
                    document.asDocument(),
                    timerId,
                    dueAt));
  }

  private OutboxRecord toRecord(
      String topic,
      @Nullable BsonValue key,
      String body,
      PublishOptions options,
      @Nullable String version) {
    if (key != null) {
      Storable.check(key);
    }
    OutboxRecord record =
        OutboxRecord.of(topic, key == null ? null : BsonToJson.plain(key), body, version);
    Map<String, String> trace = cause == null ? new HashMap<>() : Trace.of(cause);
    Tracer tracer = outbox.relays().tracer;
    if (tracer != null) {
      trace.putAll(
          tracer.publishing(topic, outbox.topics().publisherOf(topic).addresses(), record.id()));
    }
    return outbox
        .topics()
        .stage(
            record.withTrace(trace).withAttributes(options.attributes(), options.attributeTypes()));
  }

  @Override
  public synchronized void cancelTimer(String topic, String timerId) {
    stage(() -> new Publication.Cancel(Timer.key(scopeCancellingOthers(topic, timerId), timerId)));
  }

  /** Returns the scope of a topic's new timers, and cancels the id in any other that it has. */
  private String scopeCancellingOthers(String topic, @Nullable String timerId) {
    List<String> scopes = outbox.topics().timerScopes(topic);
    if (timerId != null) {
      for (String other : scopes.subList(1, scopes.size())) {
        staged.add(new Publication.Cancel(Timer.key(other, timerId)));
      }
    }
    return scopes.get(0);
  }

  private void stage(Supplier<Publication> publication) {
    if (closed) {
      throw new IllegalStateException("cannot publish after the transaction's code has returned");
    }
    try {
      staged.add(publication.get());
    } catch (Outage e) {
      outage = e;
      throw e;
    }
  }

  /** Ends the run. Rethrows an outage that the user's code caught, as a record is then missing. */
  public synchronized List<Publication> close() {
    closed = true;
    if (outage != null) {
      throw outage;
    }
    return staged;
  }
}
