package dev.mailroom.mongodb.internal.collection;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.Updates;
import dev.mailroom.ChannelStart;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Digest;
import dev.mailroom.mongodb.StartFrom;
import dev.mailroom.mongodb.internal.LeaderLease;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.spi.ChannelAdmin;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.conversions.Bson;

/** The document that says which replica reads a channel's changes, and how far it has read. */
final class ReaderLease implements ChannelAdmin {
  private static final Duration LENGTH = Duration.ofSeconds(8);
  private static final Executor RENEWALS = Daemons.named("reader-lease");
  private static final String POSITION = "bookmark";

  private final MongoCollection<BsonDocument> readers;
  private final CollectionSettings config;
  private final String channel;
  private final Bson id;
  private final LeaderLease lease;

  ReaderLease(CollectionSettings config, String channel) {
    this.readers = config.connection().collection("mailroom_readers");
    this.config = config;
    this.channel = channel;
    String key = Digest.of(config.collection(), channel);
    this.id = Filters.eq(key);
    this.lease = new LeaderLease(readers, key, UUID.randomUUID().toString());
  }

  @Override
  public boolean exists() {
    return MongoErrors.orOutage(this::read).isPresent();
  }

  @Override
  public Set<String> others() {
    Bson sameCollection = Filters.eq("collection", config.collection());
    return MongoErrors.orOutage(
        () -> readers.distinct("channel", sameCollection, String.class).into(new HashSet<>()));
  }

  @Override
  public void create(ChannelStart start) {
    MongoErrors.runOrOutage(
        () -> create(start == ChannelStart.NOW ? StartFrom.NOW : StartFrom.BEGINNING));
  }

  /** Records where the channel starts, unless it has started before. */
  void create(StartFrom start) {
    ReaderPosition first = ReaderPosition.first(start, config.connection().checkReplicaSet());
    BsonDocument record =
        new BsonDocument("collection", new BsonString(config.collection()))
            .append("channel", new BsonString(channel))
            .append(LeaderLease.UNTIL, new BsonDateTime(0))
            .append(POSITION, first.toBson());
    readers.updateOne(id, Updates.setOnInsert(record), new UpdateOptions().upsert(true));
  }

  Optional<ReaderPosition> read() {
    return Optional.ofNullable(readers.find(id).first()).map(ReaderLease::positionOf);
  }

  /** Takes the lease and returns the saved position, or empty if another replica holds it. */
  Optional<ReaderPosition> take() {
    return lease.take(LENGTH, false).map(ReaderLease::positionOf);
  }

  /** Runs the work while another thread renews the lease, which one request may outlast. */
  void keepWhile(Runnable work, CountDownLatch stop) {
    CountDownLatch done = new CountDownLatch(1);
    RENEWALS.execute(() -> renewUntil(done, stop));
    try {
      work.run();
    } finally {
      done.countDown();
    }
  }

  private void renewUntil(CountDownLatch done, CountDownLatch stop) {
    try {
      while (!done.await(LENGTH.toMillis() / 3, TimeUnit.MILLISECONDS) && stop.getCount() > 0) {
        try {
          lease.renew(LENGTH);
        } catch (MongoException | IllegalStateException readerReportsOutages) {
          // The next try may still be in time.
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Saves the position and renews the lease, or returns false if another replica has taken it. */
  boolean save(ReaderPosition position) {
    return lease.renew(LENGTH, Updates.set(POSITION, position.toBson()));
  }

  void giveUp() {
    lease.renew(Duration.ZERO);
  }

  private static ReaderPosition positionOf(BsonDocument record) {
    return ReaderPosition.fromBson(record.getDocument(POSITION));
  }
}
