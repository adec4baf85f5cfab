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
 * Copies a collection's changes into a channel's queue while this replica holds the lease. It saves
 * its position after the entries, so after a crash it repeats changes and never skips any.
 */
final class CollectionReader implements Runnable {
  private static final long SAVE_MILLIS = 2000;
  private static final long RETRY_MILLIS = 1000;
  private static final int PAGE = 500;
  private static final long MAX_TIMEOUT_FACTOR = 4096;

  /** An event over 16 MB would end the stream for good, so events omit large documents. */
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
   * The multiple of the usual timeout that a request for changes gets. MongoDB answers only once it
   * has searched the oplog up to the next change, and a search that times out starts over.
   */
  private long timeoutFactor = 1;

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
          lease.take().ifPresent(start -> lease.keepWhile(() -> readFrom(start), stop));
          failing = false;
        } catch (RuntimeException | Error e) {
          if (MongoErrors.isTimeOut(e)) {
            timeoutFactor = Math.min(MAX_TIMEOUT_FACTOR, timeoutFactor * 4);
          }
          failing = true;
          trouble.failed(
              "reading the collection failed, and is retried: " + MongoErrors.explain(e));
        }
      } while (!stop.await(RETRY_MILLIS, TimeUnit.MILLISECONDS));
      lease.giveUp();
    } catch (InterruptedException | MongoException | IllegalStateException leaseRunsOut) {
      // The next reader starts at the saved position.
    } finally {
      stopped.countDown();
    }
  }

  /** Waits up to a second for the reader, so that it frees the lease before the client closes. */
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

  /** Returns whether every change so far is in the queue, whichever replica holds the lease. */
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

  private void readFrom(ReaderPosition start) {
    if (start.scan() == Scan.BASELINE
        && start.cutoff() > ReaderPosition.serverTime(config.connection().checkReplicaSet())) {
      return;
    }
    ReaderPosition position = start;
    if (start.scan() != Scan.NONE) {
      // Which documents the scan must queue depends on whether the oplog still reaches its start.
      if (!canFollow(start)
          || !new CollectionScan(config, entries, start, name).run(() -> keepGoing(start))) {
        return;
      }
      position = start.scanned();
    }
    if (keepGoing(position)) {
      follow(position);
    }
  }

  private boolean canFollow(ReaderPosition position) {
    try (var stream = open(position, timeoutFactor)) {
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
    boolean mayHaveHidden = true;
    try (var stream = open(start, timeoutFactor)) {
      while (stop.getCount() > 0) {
        ChangePage page = new ChangePage();
        long sentAt = position.sentAt();
        ChangeStreamDocument<BsonDocument> change = stream.tryNext();
        while (change != null && change.getOperationType() != OperationType.INVALIDATE) {
          long wallTime = Objects.requireNonNull(change.getWallTime()).getValue();
          sentAt = Math.max(sentAt, wallTime);
          BsonTimestamp clusterTime = Objects.requireNonNull(change.getClusterTime());
          page.add(change, sentAt, count++, start.isJustBeforeCutoff(clusterTime, wallTime));
          change = stream.available() > 0 ? stream.next() : null;
        }
        MongoErrors.runOrOutage(() -> page.copyTo(entries, new SnapshotReader(config)));
        if (mayHaveHidden || page.hasReadAhead()) {
          entries.revealUpTo(page.endTime());
          mayHaveHidden = !page.isEmpty();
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
        if (timeoutFactor > 1 && page.isEmpty()) {
          // The reader has caught up, so it reopens the stream with the usual timeout.
          lease.save(position);
          timeoutFactor = 1;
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

  /** Saves the position, and returns false if the lease is lost or the reader must stop. */
  private boolean keepGoing(ReaderPosition position) {
    return lease.save(position) && stop.getCount() > 0;
  }

  private MongoChangeStreamCursor<ChangeStreamDocument<BsonDocument>> open(
      ReaderPosition position, long factor) {
    List<String> operations =
        config.insertsOnly()
            ? List.of("insert", "delete", "invalidate")
            : List.of("insert", "update", "replace", "delete", "invalidate");
    ChangeStreamIterable<BsonDocument> changes =
        config
            .documents()
            .withTimeout(config.connection().timeout.toMillis() * factor, TimeUnit.MILLISECONDS)
            .withReadConcern(ReadConcern.MAJORITY)
            .watch(List.of(Aggregates.match(Filters.in("operationType", operations)), PROJECTION))
            .batchSize(PAGE)
            .maxAwaitTime(400, TimeUnit.MILLISECONDS);
    if (position.token() == null) {
      return changes.startAtOperationTime(position.from()).cursor();
    }
    return changes.resumeAfter(position.token()).cursor();
  }
}
