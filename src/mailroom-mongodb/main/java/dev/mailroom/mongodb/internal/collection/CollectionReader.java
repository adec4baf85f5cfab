package dev.mailroom.mongodb.internal.collection;

import com.mongodb.MongoException;
import com.mongodb.MongoServerException;
import com.mongodb.ReadConcern;
import com.mongodb.client.ChangeStreamIterable;
import com.mongodb.client.MongoChangeStreamCursor;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import com.mongodb.client.model.changestream.OperationType;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.collection.ReaderPosition.Scan;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;

/**
 * Copies a collection's changes into a channel's entries, whenever this replica holds the lease. It
 * saves its position after the entries, so a kill makes it repeat changes and never skip any.
 */
final class CollectionReader implements Runnable {
  private static final long SAVE_MILLIS = 2000;
  private static final long REST_MILLIS = 1000;
  private static final int PAGE = 500;
  private static final long MOST_PATIENCE = 4096;

  /** An event over 16 MB would end the stream for good, so it leaves large documents behind. */
  private static final BsonDocument PROJECTION =
      BsonDocument.parse(
"""
{$project: {operationType: 1, documentKey: 1, clusterTime: 1, wallTime: 1, fullDocument:
  {$cond: [{$lte: [{$bsonSize: '$fullDocument'}, 15000000]}, '$fullDocument', '$$REMOVE']}}}
""");

  private final CollectionSettings config;
  private final ChannelQueue entries;
  private final ReaderLease lease;
  private final String name;
  private final TroubleLog trouble;
  private final CountDownLatch stop = new CountDownLatch(1);
  private final CountDownLatch stopped = new CountDownLatch(1);
  private volatile boolean failing;
  private long count;

  /**
   * How many times the usual time-out a request for changes gets. MongoDB answers only once it has
   * searched the oplog up to the next change, and a search that is cut off starts over.
   */
  private long patience = 1;

  CollectionReader(
      CollectionSettings config, ChannelQueue entries, ReaderLease lease, String name) {
    this.config = config;
    this.entries = entries;
    this.lease = lease;
    this.name = name;
    this.trouble = new TroubleLog(config.loop().logger(), SteadyClock.INSTANCE, name);
  }

  @Override
  public void run() {
    try {
      do {
        try {
          lease.take().ifPresent(start -> lease.keepWhile(() -> lead(start), stop));
          failing = false;
        } catch (RuntimeException | Error e) {
          if (MongoErrors.isTimeOut(e)) {
            patience = Math.min(MOST_PATIENCE, patience * 4);
          }
          failing = true;
          trouble.failed(
              "reading the collection failed, and is retried: " + MongoErrors.explain(e));
        }
      } while (!stop.await(REST_MILLIS, TimeUnit.MILLISECONDS));
      lease.giveUp();
    } catch (InterruptedException | MongoException | IllegalStateException leaseRunsOut) {
      // The next reader starts at the saved position.
    } finally {
      stopped.countDown();
    }
  }

  /** Waits a moment, so that the lease is free before the client closes. */
  void stop() {
    stop.countDown();
    try {
      stopped.await(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  boolean isFailing() {
    return failing;
  }

  /** Whether every change so far is in the entries, whichever replica reads. */
  boolean isCaughtUp() {
    Optional<ReaderPosition> saved = lease.read().filter(position -> position.scan() == Scan.NONE);
    if (saved.isEmpty()) {
      return false;
    }
    try (var stream = open(saved.get(), 1)) {
      return stream.tryNext() == null;
    } catch (MongoServerException readerWillScan) {
      return false;
    }
  }

  private void lead(ReaderPosition start) {
    if (start.scan() == Scan.BASELINE
        && start.cut() > ReaderPosition.clock(config.connection().checkReplicaSet())) {
      return;
    }
    ReaderPosition position = start;
    if (start.scan() != Scan.NONE) {
      // What the scan must take depends on whether the changes since its start can be had.
      if (!canFollow(start)
          || !new CollectionScan(config, entries, start, name).run(() -> goesOn(start))) {
        return;
      }
      position = start.scanned();
    }
    if (goesOn(position)) {
      follow(position);
    }
  }

  private boolean canFollow(ReaderPosition position) {
    try (var stream = open(position, patience)) {
      stream.tryNext();
      return true;
    } catch (MongoServerException e) {
      startOver(position, e);
      return false;
    }
  }

  private void follow(ReaderPosition start) {
    ReaderPosition position = start;
    long saveAt = Long.MIN_VALUE;
    boolean mayAwait = true;
    try (var stream = open(start, patience)) {
      while (stop.getCount() > 0) {
        ChangePage page = new ChangePage();
        long sentAt = position.sentAt();
        ChangeStreamDocument<BsonDocument> change = stream.tryNext();
        while (change != null && change.getOperationType() != OperationType.INVALIDATE) {
          long wallTime = Objects.requireNonNull(change.getWallTime()).getValue();
          sentAt = Math.max(sentAt, wallTime);
          BsonTimestamp clusterTime = Objects.requireNonNull(change.getClusterTime());
          page.add(change, sentAt, count++, start.isJustBeforeTheCut(clusterTime, wallTime));
          change = stream.available() > 0 ? stream.next() : null;
        }
        MongoErrors.runOrOutage(() -> page.copyTo(entries, new SnapshotReader(config)));
        if (mayAwait || page.hasReadAhead()) {
          entries.reached(page.endTime());
          mayAwait = !page.isEmpty();
        }
        position = position.at(stream.getResumeToken(), sentAt);
        if (change != null) {
          startOver(position, "the collection was dropped or renamed");
          return;
        }
        // An idle reader saves too, or its position would fall off the oplog.
        if (!page.isEmpty() || SteadyClock.INSTANCE.millis() >= saveAt) {
          if (!lease.save(position)) {
            return;
          }
          saveAt = SteadyClock.INSTANCE.millis() + SAVE_MILLIS;
          failing = false;
          trouble.ended("reading the collection works again");
        }
        if (patience > 1 && page.isEmpty()) {
          // It has caught up, and a connection that falls silent should be noticed in the usual
          // time again.
          lease.save(position);
          patience = 1;
          return;
        }
      }
    } catch (MongoServerException e) {
      startOver(position, e);
    }
  }

  private void startOver(ReaderPosition position, MongoServerException error) {
    if (MongoErrors.isOutage(error)) {
      throw error;
    }
    startOver(position, "its changes cannot be resumed (" + MongoErrors.describe(error) + ")");
  }

  private void startOver(ReaderPosition position, String cause) {
    trouble.failed(cause + "; a scan will find what was missed");
    lease.save(position.afterLoss(config.connection().checkReplicaSet()));
  }

  private boolean goesOn(ReaderPosition position) {
    return lease.save(position) && stop.getCount() > 0;
  }

  private MongoChangeStreamCursor<ChangeStreamDocument<BsonDocument>> open(
      ReaderPosition position, long timeOuts) {
    List<String> operations =
        config.insertsOnly()
            ? List.of("insert", "delete", "invalidate")
            : List.of("insert", "update", "replace", "delete", "invalidate");
    ChangeStreamIterable<BsonDocument> changes =
        config
            .documents()
            .withTimeout(config.connection().timeout.toMillis() * timeOuts, TimeUnit.MILLISECONDS)
            .withReadConcern(ReadConcern.MAJORITY)
            .watch(List.of(Aggregates.match(Filters.in("operationType", operations)), PROJECTION))
            .batchSize(PAGE)
            .maxAwaitTime(400, TimeUnit.MILLISECONDS);
    BsonDocument token = position.token();
    return (token == null
            ? changes.startAtOperationTime(position.from())
            : changes.resumeAfter(token))
        .cursor();
  }
}
