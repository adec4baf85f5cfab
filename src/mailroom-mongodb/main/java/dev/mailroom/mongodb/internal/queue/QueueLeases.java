package dev.mailroom.mongodb.internal.queue;

import static dev.mailroom.mongodb.internal.MongoExpressions.call;
import static dev.mailroom.mongodb.internal.MongoExpressions.field;
import static dev.mailroom.mongodb.internal.MongoExpressions.literal;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.ACK;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.TRIES;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.VISIBLE;
import static java.util.stream.Collectors.groupingBy;

import com.mongodb.ReadConcern;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Indexes;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.UpdateManyModel;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.WriteModel;
import dev.mailroom.mongodb.internal.Cursors;
import dev.mailroom.mongodb.internal.collection.ChannelQueue;
import dev.mailroom.spi.Source.Hold;
import dev.mailroom.spi.Source.Result;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.Target;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.conversions.Bson;

/** Leases on the documents of a queue, taken and renewed a batch at a time. */
public final class QueueLeases {
  public static final int BATCH = 200;
  private static final int PAGE_BYTES = 2 * 1024 * 1024;
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final BsonDocument ONE_MORE_TRY =
      BsonDocument.parse("{$add: [{$cond: [{$isNumber: ['$tries']}, '$tries', 0]}, 1]}");
  private static final UpdateOptions BY_ID = new UpdateOptions().hint(Indexes.ascending(Target.ID));
  private static final UpdateOptions BY_TOKEN = new UpdateOptions().hint(Indexes.ascending(ACK));

  private final MongoCollection<BsonDocument> collection;
  private final Function<BsonDocument, String> tokenSuffix;

  /** Whether the last claim raced with another replica. If so, the next one skips ahead. */
  private boolean contested;

  /** Leases do not wait for a majority, since losing one in a failover only costs a redelivery. */
  public QueueLeases(
      MongoCollection<BsonDocument> collection, Function<BsonDocument, String> tokenSuffix) {
    this.collection = collection.withWriteConcern(WriteConcern.W1);
    this.tokenSuffix = tokenSuffix;
  }

  /**
   * Leases the documents that have been due the longest, and returns them with their new token and
   * count of tries. It is synchronized so that threads do not compete for the same documents.
   *
   * @param alsoSet expressions for further fields to set
   */
  public synchronized List<BsonDocument> claim(
      Function<Instant, Bson> dueAt, int max, Duration lease, BsonDocument alsoSet) {
    while (true) {
      Instant now = Instant.now();
      int skip = contested ? max * ThreadLocalRandom.current().nextInt(1, 5) : 0;
      contested = false;
      List<BsonDocument> wanted = durable(candidates(dueAt.apply(now), skip, max));
      if (wanted.isEmpty()) {
        if (skip == 0) {
          return wanted;
        }
        continue;
      }
      BsonArray ids = new BsonArray();
      BsonArray tokens = new BsonArray();
      for (BsonDocument one : wanted) {
        BsonString token = new BsonString(newToken() + tokenSuffix.apply(one));
        ids.add(one.get(Target.ID));
        tokens.add(token);
        one.append(ACK, token).append(TRIES, new BsonInt32(QueueFormat.tries(one) + 1));
      }
      BsonValue index = call("$indexOfArray", literal(ids), field(Target.ID));
      BsonDocument set =
          Values.copyOf(alsoSet)
              .append(ACK, call("$arrayElemAt", literal(tokens), index))
              .append(TRIES, ONE_MORE_TRY)
              .append(VISIBLE, QueueFormat.matchingTime(now.plus(lease)));
      Bson stillDue = Filters.and(Filters.in(Target.ID, ids), dueAt.apply(now));
      List<Bson> update = List.of(new BsonDocument("$set", set));
      long claimed = collection.updateMany(stillDue, update, BY_ID).getMatchedCount();
      if (claimed < wanted.size()) {
        contested = true;
        List<String> tried = wanted.stream().map(QueueLeases::token).toList();
        Set<String> ours = claimed == 0 ? Set.of() : existing(tried, Filters.empty());
        wanted.removeIf(one -> !ours.contains(token(one)));
      }
      if (!wanted.isEmpty()) {
        return wanted;
      }
    }
  }

  private List<BsonDocument> candidates(Bson due, int skip, int max) {
    var oldest = collection.find(due, RawBsonDocument.class).sort(Sorts.ascending(VISIBLE));
    try (MongoCursor<RawBsonDocument> cursor =
        oldest.skip(skip).limit(max).batchSize(max).cursor()) {
      return Cursors.nextPage(cursor, PAGE_BYTES);
    }
  }

  /**
   * Drops the candidates that a failover could still roll back, with the commit that added them.
   * The first query cannot read from the majority itself, because leases do not wait for it.
   */
  private List<BsonDocument> durable(List<BsonDocument> candidates) {
    if (candidates.isEmpty()) {
      return candidates;
    }
    List<BsonValue> ids = candidates.stream().map(one -> one.get(Target.ID)).toList();
    Set<BsonDocument> committed =
        collection
            .withReadConcern(ReadConcern.MAJORITY)
            .find(Filters.in(Target.ID, ids))
            .projection(Projections.include(ChannelQueue.VERSION))
            .batchSize(candidates.size() + 1)
            .map(QueueLeases::identity)
            .into(new HashSet<>());
    candidates.removeIf(one -> !committed.contains(identity(one)));
    return candidates;
  }

  private static BsonDocument identity(BsonDocument document) {
    return new BsonDocument(Target.ID, document.get(Target.ID))
        .append(ChannelQueue.VERSION, document.get(ChannelQueue.VERSION, BsonNull.VALUE));
  }

  /** Hides each document for its duration from now, if the token is current and it is not done. */
  public List<Result> hold(List<Hold> holds) {
    Instant now = Instant.now();
    List<WriteModel<BsonDocument>> updates = new ArrayList<>();
    for (List<Hold> alike : holds.stream().collect(groupingBy(Hold::duration)).values()) {
      Bson held = held(alike.stream().map(Hold::handle).toList());
      Instant until = now.plus(alike.get(0).duration());
      updates.add(new UpdateManyModel<>(held, QueueFormat.setTime(VISIBLE, until), BY_TOKEN));
    }
    long matched = collection.bulkWrite(updates).getMatchedCount();
    return results(holds.stream().map(Hold::handle).toList(), matched, QueueFormat.NOT_DONE);
  }

  List<Result> markDone(List<String> tokens) {
    long matched =
        collection.updateMany(held(tokens), QueueFormat.markDone(), BY_TOKEN).getMatchedCount();
    return results(tokens, matched, Filters.empty());
  }

  List<Result> delete(List<String> tokens) {
    List<Result> results = lookUp(tokens, QueueFormat.NOT_DONE);
    collection.deleteMany(held(tokens));
    return results;
  }

  /** Returns each token's result after an update. If some did not match, a query finds which. */
  private List<Result> results(List<String> tokens, long matched, Bson state) {
    return matched == tokens.size()
        ? Collections.nCopies(tokens.size(), Result.DONE)
        : lookUp(tokens, state);
  }

  private List<Result> lookUp(List<String> tokens, Bson state) {
    Set<String> good = existing(tokens, state);
    return tokens.stream().map(token -> good.contains(token) ? Result.DONE : Result.STALE).toList();
  }

  public static Bson held(List<String> tokens) {
    return Filters.and(Filters.in(ACK, tokens), QueueFormat.NOT_DONE);
  }

  public static String token(BsonDocument claimed) {
    return claimed.getString(ACK).getValue();
  }

  private Set<String> existing(List<String> tokens, Bson state) {
    return collection
        .find(Filters.and(Filters.in(ACK, tokens), state))
        .projection(Projections.include(ACK))
        .batchSize(tokens.size() + 1)
        .map(QueueLeases::token)
        .into(new HashSet<>());
  }

  private static String newToken() {
    byte[] bytes = new byte[16];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
