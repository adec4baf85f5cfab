package dev.mailroom.mongodb.internal.collection;

import static dev.mailroom.mongodb.internal.collection.ChannelQueue.DONE;
import static dev.mailroom.mongodb.internal.collection.ChannelQueue.SKIPPED;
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
import java.util.Collections;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.conversions.Bson;

/**
 * The entries of a channel whose event type the worker has no route for. They keep their order but
 * drop their copy of the document, and are queued again when the worker's types change.
 */
final class SkippedEntries {
  /** The check repeats, since a replica with the old routes keeps skipping until it is replaced. */
  private static final long CHECK_MILLIS = 10_000;

  private final MongoCollection<BsonDocument> entries;
  private final Optional<EventTypes> types;
  private final String digest;
  private volatile long nextCheck = Long.MIN_VALUE;

  SkippedEntries(MongoCollection<BsonDocument> entries, Optional<EventTypes> types) {
    this.entries = entries;
    this.types = types;
    this.digest = types.map(SkippedEntries::digestOf).orElse("");
  }

  private static String digestOf(EventTypes types) {
    Stream<String> names = types.names().stream().sorted();
    return Digest.of(Stream.concat(Stream.of(types.field()), names).toArray(String[]::new));
  }

  boolean isWanted(BsonDocument document) {
    return types.isEmpty()
        || !Collections.disjoint(
            types.get().names(), Payloads.eventTypes(document, types.get().field()));
  }

  /** Sets aside the claimed entries that the filter selects. */
  void skip(Bson claimed) {
    Bson skipped = Updates.combine(Updates.set(SKIPPED, digest), Updates.set(DONE, true));
    entries.updateMany(
        claimed, Updates.combine(skipped, ChannelQueue.unset(VISIBLE, ACK, TRIES, PAYLOAD)));
  }

  /** Requeues the entries that a worker with other types skipped, at most once per interval. */
  void requeue() {
    if (SteadyClock.INSTANCE.millis() < nextCheck) {
      return;
    }
    Bson byOthers = Filters.or(Filters.lt(SKIPPED, digest), Filters.gt(SKIPPED, digest));
    Bson skipped =
        Filters.and(byOthers, Filters.eq(DONE, true), Filters.exists(ChannelQueue.VERSION));
    Bson show =
        Updates.combine(
            ChannelQueue.unset(SKIPPED, DONE), Updates.set(VISIBLE, MongoExpressions.now()));
    entries.withTimeout(0, TimeUnit.SECONDS).updateMany(skipped, show);
    nextCheck = SteadyClock.INSTANCE.millis() + CHECK_MILLIS;
  }
}
