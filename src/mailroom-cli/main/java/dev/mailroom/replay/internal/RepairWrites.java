package dev.mailroom.replay.internal;

import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Collects the writes that repair one document. */
final class RepairWrites {
  private final MergedDocument stored;
  private final Timeline timeline;
  private final Map<Version, List<String>> retractions = new LinkedHashMap<>();
  private final Map<String, Effect> upserts = new LinkedHashMap<>();

  RepairWrites(MergedDocument stored, Timeline timeline) {
    this.stored = stored;
    this.timeline = timeline;
  }

  void retract(String name, Version last) {
    retractions.computeIfAbsent(last, none -> new ArrayList<>()).add(name);
  }

  void upsert(String name, Effect winner) {
    upserts.put(name, winner);
  }

  /**
   * Returns the writes in the order in which they must be applied.
   *
   * @param undeleted the version of a stored delete to take back
   * @param delete a delete to add
   */
  List<Write> toList(@Nullable Version undeleted, @Nullable Effect delete) {
    DocKey key = stored.key();
    List<Write> writes = new ArrayList<>();
    if (undeleted != null) {
      writes.add(new Write.Undelete(key, undeleted));
    }
    // The document's existence goes last, because it depends on which fields are left.
    Version made = stored.lastWrites().get(Target.ID);
    boolean retractsId = retractions.values().stream().anyMatch(names -> names.remove(Target.ID));
    retractions.forEach((version, names) -> writes.add(new Write.Retract(key, version, names)));
    if (made != null && retractsId) {
      writes.add(new Write.Retract(key, made, List.of(Target.ID)));
    }
    Version deletedAt = delete == null ? null : timeline.versionOf(delete);
    if (delete != null && deletedAt != null) {
      writes.add(new Write.Delete(key, deletedAt, delete.versionField()));
    }
    Map<Long, Write.Upsert> byEffect = new TreeMap<>();
    for (Map.Entry<String, Effect> upsert : upserts.entrySet()) {
      Effect effect = upsert.getValue();
      Version version = timeline.versionOf(effect);
      if (deletedAt != null && version.precedes(deletedAt)) {
        throw Timeline.unknownOrder();
      }
      BsonDocument values =
          byEffect
              .computeIfAbsent(
                  effect.number(),
                  none -> new Write.Upsert(key, version, new BsonDocument(), effect.versionField()))
              .fields();
      if (!upsert.getKey().equals(Target.ID)) {
        values.put(upsert.getKey(), effect.valueOf(upsert.getKey()));
      }
    }
    writes.addAll(byEffect.values());
    if (!writes.isEmpty()) {
      // The plan holds only while nobody has erased the document or changed what it writes.
      List<String> names =
          writes.stream().flatMap(write -> write.names().stream()).distinct().toList();
      writes.add(
          0, new Write.Expect(key, writes.get(0).version(), names, stored.fields().orElse(null)));
    }
    return writes;
  }
}
