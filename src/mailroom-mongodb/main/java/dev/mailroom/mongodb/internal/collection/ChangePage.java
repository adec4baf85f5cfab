package dev.mailroom.mongodb.internal.collection;

import com.mongodb.client.model.changestream.ChangeStreamDocument;
import com.mongodb.client.model.changestream.OperationType;
import dev.mailroom.mongodb.internal.collection.ChannelQueue.Kind;
import dev.mailroom.mongodb.internal.collection.ChannelQueue.Sighting;
import dev.mailroom.store.spi.Target;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A page of a change stream, reduced to each document's last write and the deletes around it. */
final class ChangePage {
  private record Write(
      BsonValue id,
      @Nullable BsonDocument document,
      long time,
      long sentAt,
      BigInteger sequence,
      boolean isBeforeCutoff) {
    Sighting as(BsonDocument seen, long next, Kind kind) {
      return new Sighting(
          seen, time, next, sentAt, sequence, isBeforeCutoff ? Kind.BEFORE_CUTOFF : kind);
    }
  }

  private final Map<String, Write> writes = new LinkedHashMap<>();

  /** For a write that came without its document, the last earlier write that had one. */
  private final Map<BsonValue, Write> fallbacks = new HashMap<>();

  private final Map<String, Long> deletesBefore = new HashMap<>();
  private final Map<String, Long> deletesAfter = new HashMap<>();
  private @Nullable BsonTimestamp end;
  private boolean readAhead;

  /** The changes of one transaction share a cluster time, so a count orders them. */
  static BigInteger sequence(long time, long count) {
    return BigInteger.valueOf(time).shiftLeft(48).add(BigInteger.valueOf(count));
  }

  void add(
      ChangeStreamDocument<BsonDocument> change, long sentAt, long count, boolean isBeforeCutoff) {
    BsonValue id = Objects.requireNonNull(change.getDocumentKey()).get(Target.ID, BsonNull.VALUE);
    String key = ChannelQueue.key(id);
    end = Objects.requireNonNull(change.getClusterTime());
    long time = end.getValue();
    if (change.getOperationType() == OperationType.DELETE) {
      deletesAfter.put(key, time);
      return;
    }
    Long deleted = deletesAfter.remove(key);
    if (deleted != null) {
      deletesBefore.put(key, deleted);
    }
    Write earlier = writes.remove(key);
    if (earlier != null && earlier.document != null) {
      fallbacks.put(id, earlier);
    }
    BsonDocument document = change.getFullDocument();
    writes.put(key, new Write(id, document, time, sentAt, sequence(time, count), isBeforeCutoff));
  }

  boolean isEmpty() {
    return end == null;
  }

  /**
   * An update event lacks its document, so this reads the document as of the page's end. One that
   * was deleted by then is read as of its last write.
   */
  void copyTo(ChannelQueue entries, SnapshotReader snapshots) {
    entries.recordDeletes(deletesBefore);
    entries.offer(withDocuments(writes.values()));
    Map<BsonValue, Write> unread = new HashMap<>();
    writes.values().stream()
        .filter(write -> write.document == null)
        .forEach(write -> unread.put(write.id, write));
    ObjLongConsumer<List<BsonDocument>> enqueue =
        (documents, time) -> {
          List<Sighting> sightings = new ArrayList<>();
          for (BsonDocument document : documents) {
            Write write = unread.remove(document.get(Target.ID));
            if (write != null) {
              sightings.add(write.as(document, time + 1, kindOfReading(time)));
            }
          }
          entries.offer(sightings);
        };
    snapshots.read(List.copyOf(unread.keySet()), end, enqueue);
    for (Write deleted : List.copyOf(unread.values())) {
      snapshots.read(List.of(deleted.id), new BsonTimestamp(deleted.time), enqueue);
    }
    var earlier = unread.keySet().stream().map(fallbacks::get).filter(Objects::nonNull).toList();
    entries.offer(withDocuments(earlier));
    entries.recordDeletes(deletesAfter);
  }

  /** The server keeps old states for five minutes. After that, a read returns the current state. */
  private Kind kindOfReading(long time) {
    readAhead |= time > endTime();
    return time > endTime() ? Kind.AHEAD : Kind.CHANGED;
  }

  boolean hasReadAhead() {
    return readAhead;
  }

  /** Returns the cluster time up to which all changes are known. An empty page has caught up. */
  long endTime() {
    return end == null ? Long.MAX_VALUE : end.getValue();
  }

  private static List<Sighting> withDocuments(Collection<Write> writes) {
    List<Sighting> sightings = new ArrayList<>();
    for (Write write : writes) {
      if (write.document != null) {
        sightings.add(write.as(write.document, write.time, Kind.CHANGED));
      }
    }
    return sightings;
  }
}
