package dev.mailroom.replay.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.internal.Digest;
import dev.mailroom.spi.History.Estimate;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import java.nio.ByteBuffer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** What a replay has learnt from the history: each document's effects, and each event's role. */
final class HistoryIndex implements AutoCloseable {
  private final DiskMultimap disk = new DiskMultimap();
  private final Function<DocKey, String> places;
  private volatile boolean hasGaps;

  /** What a replay does with an event. */
  enum Role {
    /** It overrides what it wrote. */
    REPLAYED,
    /** What it wrote stays. */
    LEFT
  }

  /** Takes the function that tells which keys lead to the same document. */
  HistoryIndex(Function<DocKey, String> places) {
    this.places = places;
  }

  void addEvent(Role role, SendOrder order, @Nullable Estimate estimate) {
    disk.add(
        role
            + (estimate == null
                ? " is " + Positions.identity(order)
                : " at " + estimate.clusterTime()));
    Positions.clusterTime(order).ifPresent(time -> disk.add("event at " + time));
  }

  boolean hasEventAt(long clusterTime) {
    return disk.contains("event at " + clusterTime);
  }

  /** Returns whether an event with this role has exactly this order of sending. */
  boolean has(Role role, SendOrder order) {
    return has(role, Positions.identity(order));
  }

  boolean has(Role role, String identity) {
    return disk.contains(role + " is " + identity);
  }

  /** Returns whether an event with this role and an estimated position could have this order. */
  boolean mayHave(Role role, SendOrder order) {
    return Positions.clusterTime(order).stream()
        .anyMatch(
            time ->
                disk.contains(role + " at " + time) || disk.contains(role + " at " + (time + 1)));
  }

  /** Notes an event whose effects are unknown, so its writes are not credited to another event. */
  void addUnknownEffects(Estimate estimate, long event) {
    disk.add(
        "unknown at " + estimate.clusterTime(),
        ByteBuffer.allocate(Long.BYTES).putLong(event).array());
  }

  boolean hasUnknownEffectsAfter(Estimate estimate, long event) {
    return disk.get("unknown at " + estimate.clusterTime())
        .anyMatch(one -> ByteBuffer.wrap(one).getLong() > event);
  }

  /** Notes that the source has lost some of the events that the worker applied. */
  void addGap() {
    hasGaps = true;
  }

  /** Returns whether an event that is gone may have set this field, going by today's routes. */
  boolean mayHaveLostWriteOf(Target target, String name) {
    return hasGaps && disk.contains(fieldKey(target, name));
  }

  private static String fieldKey(Target target, String name) {
    return "field " + Digest.of(target.name(), name);
  }

  void addEffect(DocKey key, Effect effect) {
    BsonDocument fields = effect.fields();
    if (fields != null) {
      fields.keySet().forEach(name -> disk.add(fieldKey(key.target(), name)));
    }
    if (disk.add("effects " + places.apply(key), effect.toBytes())) {
      disk.add("keys " + key.target().name(), Payloads.bytes(new BsonDocument("id", key.id())));
      disk.add("target " + places.apply(key), key.target().name().getBytes(UTF_8));
    }
  }

  /** Returns a document's effects in the order of the history. */
  Stream<Effect> effects(DocKey key) {
    return disk.get("effects " + places.apply(key)).map(Effect::fromBytes);
  }

  /** Returns whether the document's effects came through another target that shares its table. */
  boolean belongsToAnotherTarget(DocKey key) {
    return disk.get("target " + places.apply(key))
        .anyMatch(name -> !new String(name, UTF_8).equals(key.target().name()));
  }

  /** Returns about how much of the heap a document with these effects takes. */
  long sizeOf(DocKey key) {
    return 4L
        * disk.get("effects " + places.apply(key)).mapToInt(bytes -> bytes.length).max().orElse(0);
  }

  /** Returns the key of each document that has an effect. */
  Stream<DocKey> keys(Target target) {
    return disk.get("keys " + target.name())
        .map(one -> DocKey.of(target, Payloads.fromBytes(one).get("id")));
  }

  @Override
  public void close() {
    disk.close();
  }
}
