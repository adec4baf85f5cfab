package dev.mailroom.mongodb.internal.collection;

import com.mongodb.ReadConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.cursor.TimeoutMode;
import com.mongodb.client.model.Projections;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.mongodb.internal.MongoExpressions;
import dev.mailroom.mongodb.internal.collection.ChannelQueue.Kind;
import dev.mailroom.mongodb.internal.collection.ChannelQueue.Sighting;
import dev.mailroom.mongodb.internal.collection.ReaderPosition.Scan;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.slf4j.Logger;

/**
 * One scan of a collection, which queues the documents that the channel has not seen. It reads in
 * insertion order, which no index provides, so an interrupted scan starts over.
 */
record CollectionScan(
    CollectionSettings config, ChannelQueue entries, ReaderPosition start, String name) {
  private static final int PAGE = 500;
  private static final long REPORT_MILLIS = 5000;

  /** Returns whether it reached the end. It stops after a page if {@code keepGoing} is false. */
  boolean run(BooleanSupplier keepGoing) {
    Logger log = config.loop().logger();
    MongoCollection<BsonDocument> collection = config.documents();
    long total = collection.estimatedDocumentCount();
    log.info("{}: scanning about {} documents", name, total);
    BsonTimestamp asOf =
        start.scan() == Scan.BASELINE ? new BsonTimestamp(start.from().getValue() - 1) : null;
    long reportAt = SteadyClock.INSTANCE.millis() + REPORT_MILLIS;
    long scanned = 0;
    try (MongoCursor<BsonDocument> ids =
        collection
            .withReadConcern(ReadConcern.LOCAL)
            .find()
            .projection(Projections.include(Target.ID))
            .hint(new BsonDocument("$natural", new BsonInt32(1)))
            .timeoutMode(TimeoutMode.ITERATION)
            .batchSize(PAGE)
            .cursor()) {
      while (ids.hasNext()) {
        Map<BsonValue, Long> page = new HashMap<>();
        while (page.size() < PAGE && ids.hasNext()) {
          page.put(ids.next().get(Target.ID), scanned++);
        }
        long end = scanned;
        new SnapshotReader(config)
            .read(page.keySet(), asOf, (found, time) -> offer(found, time, page, end));
        if (!keepGoing.getAsBoolean()) {
          return false;
        }
        if (SteadyClock.INSTANCE.millis() >= reportAt) {
          log.info("{}: scanned {} of about {} documents", name, scanned, total);
          reportAt = SteadyClock.INSTANCE.millis() + REPORT_MILLIS;
        }
      }
    }
    log.info("{}: scanned {} documents; following changes", name, scanned);
    return true;
  }

  private void offer(
      List<BsonDocument> documents, long time, Map<BsonValue, Long> indexes, long end) {
    List<Sighting> sightings = new ArrayList<>();
    for (BsonDocument document : documents) {
      long index = indexes.getOrDefault(document.get(Target.ID), end);
      sight(document, time, index).ifPresent(sightings::add);
    }
    sightings.sort(Comparator.comparing(Sighting::sequence));
    entries.offer(sightings);
  }

  private Optional<Sighting> sight(BsonDocument document, long time, long index) {
    Optional<Long> createdAt =
        Optional.ofNullable(document.get(Target.ID))
            .filter(BsonValue::isObjectId)
            .map(id -> MongoExpressions.timeOf(id.asObjectId()).toEpochMilli());
    boolean isOlder = createdAt.isPresent() && createdAt.get() < start.cutoffSecond();
    boolean isNewer = createdAt.isPresent() && !isOlder;
    boolean readAtCutoff = time < start.from().getValue();
    if (start.scan() == Scan.BASELINE && !readAtCutoff && isNewer) {
      return Optional.empty();
    }
    boolean isOld = start.scan() == Scan.BASELINE || (start.scan() == Scan.SINCE_CUT && isOlder);
    long sentAt =
        start.scan() == Scan.AGAIN
            ? start.sentAt()
            : Math.min(start.sentAt(), createdAt.orElse(Long.MAX_VALUE));
    Kind kind = isOld ? Kind.OLD : Kind.SCANNED;
    return Optional.of(Sighting.read(document, time, sentAt, index, kind));
  }
}
