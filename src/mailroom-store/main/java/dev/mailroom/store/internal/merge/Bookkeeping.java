package dev.mailroom.store.internal.merge;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The {@code _mailroom} field of a target document: each field's history, and the last delete. */
public final class Bookkeeping {
  public static final String FIELD = "_mailroom";

  /** The subfield with the version that a published document carries to its readers. */
  public static final String CARRIED = "carried";

  /** How many removed fields keep their own history. */
  private static final int MAX_REMOVALS = 256;

  /** A document with more counters than this keeps no amounts for the least recently used. */
  private static final int MAX_COUNTERS = 64;

  /** How many increments the counters of one document share. */
  private static final int MAX_INCREMENTS = 4 * FieldHistory.MAX_INCREMENTS;

  final Map<String, FieldHistory> fields = new LinkedHashMap<>();
  @Nullable LastWrite deleted;

  /** The latest removal of a field that is no longer listed. */
  private @Nullable Version forgotten;

  Bookkeeping() {}

  /** Returns a shallow copy of a stored document with only the user's fields. */
  public static BsonDocument without(BsonDocument stored) {
    BsonDocument copy = Values.copyOf(stored);
    copy.remove(FIELD);
    return copy;
  }

  /** Returns the value of {@link #FIELD} for a published document that carries this version. */
  public static BsonDocument carrying(String version) {
    return new BsonDocument(CARRIED, new BsonString(version));
  }

  FieldHistory of(String field) {
    return fields.getOrDefault(field, FieldHistory.NONE);
  }

  /** Returns the write that a new one must beat: the field's last set, else the last delete. */
  @Nullable LastWrite lastWriteOf(String field) {
    LastWrite set = of(field).set();
    return set == null ? deleted : set;
  }

  /** Maps each field's last write and the last delete. A null result forgets that write. */
  void mapLastWrites(Function<LastWrite, @Nullable LastWrite> step) {
    fields.replaceAll(
        (name, history) ->
            history.set() == null ? history : history.withSet(step.apply(history.set())));
    deleted = deleted == null ? null : step.apply(deleted);
  }

  /** Bounds the increments that are kept, however many counters the document has. */
  void compact(NumberAddition sums) {
    List<FieldHistory> counters =
        fields.values().stream()
            .filter(history -> !history.increments().isEmpty())
            .distinct()
            .toList();
    if (counters.isEmpty()) {
      return;
    }
    int entries = MAX_INCREMENTS / Math.min(counters.size(), MAX_COUNTERS);
    List<FieldHistory> quiet =
        counters.stream()
            .sorted(Comparator.comparingLong(history -> history.lastIncrement().sent().micros()))
            .limit(Math.max(0, counters.size() - MAX_COUNTERS))
            .toList();
    Map<FieldHistory, FieldHistory> compacted = new HashMap<>();
    counters.forEach(history -> compacted.put(history, history.keeping(entries, sums)));
    quiet.stream()
        .map(FieldHistory::lastIncrement)
        .reduce(Version::orLater)
        .ifPresent(
            last -> quiet.forEach(history -> compacted.put(history, history.forgettingUpTo(last))));
    fields.replaceAll((name, history) -> compacted.getOrDefault(history, history));
  }

  /** Bounds the histories of removed fields, which pile up in a document that is used as a map. */
  void forgetOldRemovals(Set<String> present) {
    if (fields.size() <= MAX_REMOVALS) {
      return;
    }
    Map<String, Version> removals = new HashMap<>();
    fields.forEach(
        (name, history) -> {
          if (!present.contains(name) && !name.equals(Target.ID) && history.set() != null) {
            removals.put(name, history.set().version());
          }
        });
    removals.entrySet().stream()
        .sorted(Comparator.comparingLong(removal -> removal.getValue().sent().micros()))
        .limit(Math.max(0, removals.size() - MAX_REMOVALS))
        .forEach(
            removal -> {
              fields.remove(removal.getKey());
              forgotten = removal.getValue().orLater(forgotten);
            });
  }

  /** Throws {@link Reject} if a removal that is no longer listed could be newer than the write. */
  void checkIsNotForgotten(String field, Version write) {
    if (forgotten != null
        && !fields.containsKey(field)
        && write.precedes(forgotten)
        && !write.overrides()) {
      throw new Reject(
          "it is older than the last %s removals of fields from its document, so whether it would bring one back is no longer known"
              .formatted(MAX_REMOVALS));
    }
  }

  static Bookkeeping fromBson(BsonDocument document) {
    Bookkeeping parsed = new Bookkeeping();
    for (BsonValue element : document.getArray("versions", new BsonArray())) {
      BsonDocument entry = element.asDocument();
      List<FieldHistory.Added> increments = new ArrayList<>();
      for (BsonValue increment : entry.getArray("increments", new BsonArray())) {
        BsonDocument added = increment.asDocument();
        BsonDocument first = added.getDocument("first");
        Version last = VersionFormat.read(added.getDocument("last", first));
        increments.add(
            new FieldHistory.Added(VersionFormat.read(first), last, added.get("amount")));
      }
      FieldHistory history =
          new FieldHistory(readLastWrite(entry, "set"), entry.containsKey("afterRead"), increments);
      entry
          .getArray("fields")
          .forEach(name -> parsed.fields.put(name.asString().getValue(), history));
    }
    parsed.deleted = readLastWrite(document, "deleted");
    parsed.forgotten = VersionFormat.readField(document, "forgotten");
    return parsed;
  }

  /** Fields with equal histories share an entry. Names are stored as values, so all are safe. */
  BsonDocument toBson() {
    Map<FieldHistory, BsonArray> names = new LinkedHashMap<>();
    fields.forEach(
        (name, history) ->
            names.computeIfAbsent(history, unused -> new BsonArray()).add(new BsonString(name)));
    BsonArray versions = new BsonArray();
    names.forEach((history, shared) -> versions.add(toBson(history, shared)));
    BsonDocument document = new BsonDocument("versions", versions);
    if (forgotten != null) {
      document.put("forgotten", VersionFormat.write(forgotten));
    }
    return deleted == null ? document : document.append("deleted", deleted.toBson());
  }

  private static BsonDocument toBson(FieldHistory history, BsonArray names) {
    BsonDocument entry = new BsonDocument("fields", names);
    if (history.set() != null) {
      entry.put("set", history.set().toBson());
    }
    if (history.afterRead()) {
      entry.put("afterRead", BsonBoolean.TRUE);
    }
    if (!history.increments().isEmpty()) {
      List<BsonDocument> increments =
          history.increments().stream().map(Bookkeeping::toBson).toList();
      entry.put("increments", new BsonArray(increments));
    }
    return entry;
  }

  private static BsonDocument toBson(FieldHistory.Added added) {
    BsonDocument document = new BsonDocument("first", VersionFormat.write(added.first()));
    if (added.amount() != null) {
      document.put("amount", added.amount());
    }
    return added.last().equals(added.first())
        ? document
        : document.append("last", VersionFormat.write(added.last()));
  }

  private static @Nullable LastWrite readLastWrite(BsonDocument document, String name) {
    return document.containsKey(name) ? LastWrite.fromBson(document.getDocument(name)) : null;
  }
}
