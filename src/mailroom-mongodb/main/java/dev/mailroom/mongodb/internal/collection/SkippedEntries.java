package dev.mailroom.mongodb.internal.collection;

import static dev.mailroom.mongodb.internal.queue.QueueFormat.ACK;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.PAYLOAD;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.TRIES;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.VISIBLE;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.internal.Digest;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.spi.EventTypes;
import dev.mailroom.store.internal.bson.Payloads;
import java.time.Instant;
import java.util.Collections;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.conversions.Bson;

/**
 * The entries of a channel whose type its worker has no route for. They keep their place in the
 * order and lose their copy, and they are offered again when the worker's types change.
 */
final class SkippedEntries {
  /** A digest of the types that passed an entry over. */
  static final String SKIPPED = "skipped";

  /** A replica with the old routes goes on skipping until it is replaced. */
  private static final long LOOK_MILLIS = 10_000;

  private final MongoCollection<BsonDocument> entries;
  private final Optional<EventTypes> types;
  private final String digest;
  private volatile long lookAt = Long.MIN_VALUE;

  SkippedEntries(MongoCollection<BsonDocument> entries, Optional<EventTypes> types) {
    this.entries = entries;
    this.types = types;
    this.digest =
        types
            .map(
                some ->
                    Digest.of(
                        Stream.concat(Stream.of(some.field()), some.names().stream().sorted())
                            .toArray(String[]::new)))
            .orElse("");
  }

  boolean isWanted(BsonDocument document) {
    return types
        .map(
            some ->
                !Collections.disjoint(some.names(), Payloads.eventTypes(document, some.field())))
        .orElse(true);
  }

  /** Sets aside the claimed entries that these select. */
  void skip(Bson claimed) {
    entries.updateMany(
        claimed,
        Updates.combine(
            Updates.set(SKIPPED, digest),
            Updates.set(ChannelQueue.DONE, true),
            Updates.unset(VISIBLE),
            Updates.unset(ACK),
            Updates.unset(TRIES),
            Updates.unset(PAYLOAD)));
  }

  /** Queues again what other types have skipped, if a look is due. */
  void offerAgain() {
    if (SteadyClock.INSTANCE.millis() < lookAt) {
      return;
    }
    entries
        .withTimeout(0, TimeUnit.SECONDS)
        .updateMany(
            Filters.and(
                Filters.or(Filters.lt(SKIPPED, digest), Filters.gt(SKIPPED, digest)),
                Filters.eq(ChannelQueue.DONE, true),
                Filters.exists(ChannelQueue.VERSION)),
            Updates.combine(
                Updates.unset(SKIPPED),
                Updates.unset(ChannelQueue.DONE),
                Updates.set(VISIBLE, MongoExpressions.date(Instant.now()))));
    lookAt = SteadyClock.INSTANCE.millis() + LOOK_MILLIS;
  }
}
