package dev.mailroom.mongodb.internal.collection;

import com.mongodb.ClientSessionOptions;
import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.Filters;
import dev.mailroom.mongodb.internal.Cursors;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.store.spi.Target;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Reads documents by id, and hands them over in pages with the cluster time of the snapshot. */
record SnapshotReader(CollectionSettings config) {
  private static final int PAGE_BYTES = 4 * 1024 * 1024;
  private static final ClientSessionOptions SNAPSHOT =
      ClientSessionOptions.builder().snapshot(true).build();

  /** Reads as of the time if the server still has it, which is for 5 minutes, or else as of now. */
  void read(
      Collection<BsonValue> ids,
      @Nullable BsonTimestamp time,
      ObjLongConsumer<List<BsonDocument>> pages) {
    if (ids.isEmpty()) {
      return;
    }
    try (ClientSession session = config.connection().client.startSession(SNAPSHOT)) {
      if (time != null) {
        session.setSnapshotTimestamp(time);
      }
      var documents = config.documents().withReadConcern(ReadConcern.DEFAULT);
      var query = documents.find(session, Filters.in(Target.ID, ids), RawBsonDocument.class);
      try (MongoCursor<RawBsonDocument> cursor = query.batchSize(ids.size() + 1).cursor()) {
        while (cursor.hasNext()) {
          List<BsonDocument> page = Cursors.nextPage(cursor, PAGE_BYTES);
          pages.accept(page, Objects.requireNonNull(session.getSnapshotTimestamp()).getValue());
        }
      }
    } catch (MongoException e) {
      if (time == null || !MongoErrors.isSnapshotGone(e)) {
        throw e;
      }
      read(ids, null, pages);
    }
  }
}
