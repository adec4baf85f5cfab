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
 * One pass over a collection, which queues what the channel has not seen. It goes in the order of
 * insertion, which no index gives, so one that is cut short starts over.
 */
final class CollectionScan {
  private static final int PAGE = 500;
  private static final long REPORT_MILLIS = 5000;

  private final CollectionSettings config;
  private final ChannelQueue entries;
  private final ReaderPosition bookmark;
  private final String name;
  private long position;

  CollectionScan(
      CollectionSettings config, ChannelQueue entries, ReaderPosition bookmark, String name) {
    this.config = config;
    this.entries = entries;
    this.bookmark = bookmark;
    this.name = name;
  }

  /** Asks after each page whether to go on, and says whether it got to the end. */
  boolean run(BooleanSupplier goesOn) {
    Logger log = config.loop().logger();
    MongoCollection<BsonDocument> collection = config.documents();
    long total = collection.estimatedDocumentCount();
    log.info("{}: scanning about {} documents", name, total);
    BsonTimestamp cut =
        bookmark.scan() == Scan.BASELINE ? new BsonTimestamp(bookmark.from().getValue() - 1) : null;
    long reportAt = SteadyClock.INSTANCE.millis() + REPORT_MILLIS;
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
          page.put(ids.next().get(Target.ID), position++);
        }
        new SnapshotReader(config)
            .read(page.keySet(), cut, (found, time) -> offer(found, time, page));
        if (!goesOn.getAsBoolean()) {
          return false;
        }
        if (SteadyClock.INSTANCE.millis() >= reportAt) {
          log.info("{}: scanned {} of about {} documents", name, position, total);
          reportAt = SteadyClock.INSTANCE.millis() + REPORT_MILLIS;
        }
      }
    }
    log.info("{}: scanned {} documents; following changes", name, position);
    return true;
  }

  private void offer(List<BsonDocument> documents, long time, Map<BsonValue, Long> places) {
    List<Sighting> sightings = new ArrayList<>();
    for (BsonDocument document : documents) {
      long place = places.getOrDefault(document.get(Target.ID), position);
      sight(document, time, place).ifPresent(sightings::add);
    }
    sightings.sort(Comparator.comparing(Sighting::sequence));
    entries.offer(sightings);
  }

  private Optional<Sighting> sight(BsonDocument document, long time, long place) {
    Optional<Long> madeAt =
        Optional.ofNullable(document.get(Target.ID))
            .filter(BsonValue::isObjectId)
            .map(id -> MongoExpressions.timeOf(id.asObjectId()).toEpochMilli());
    Kind kind = Kind.SCANNED;
    if (bookmark.scan() == Scan.BASELINE) {
      boolean readAtTheCut = time < bookmark.from().getValue();
      if (!readAtTheCut && madeAt.filter(made -> made >= bookmark.secondOfCut()).isPresent()) {
        return Optional.empty();
      }
      kind = Kind.OLD;
    } else if (bookmark.scan() == Scan.SINCE_CUT
        && madeAt.filter(made -> made < bookmark.secondOfCut()).isPresent()) {
      kind = Kind.OLD;
    }
    long sentAt =
        bookmark.scan() == Scan.AGAIN
            ? bookmark.sentAt()
            : Math.min(bookmark.sentAt(), madeAt.orElse(Long.MAX_VALUE));
    return Optional.of(Sighting.read(document, time, sentAt, place, kind));
  }
}
