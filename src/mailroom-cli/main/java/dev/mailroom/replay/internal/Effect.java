package dev.mailroom.replay.internal;

import dev.mailroom.spi.History.Estimate;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.internal.merge.VersionFormat;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One write that today's routes make for one event.
 *
 * @param number its place among all effects of the history
 * @param event its event's place in the history
 * @param fields what it sets, or null if it deletes the document
 * @param estimate present if the version has only an approximate order of sending
 */
record Effect(
    long number,
    long event,
    Version version,
    @Nullable BsonDocument fields,
    @Nullable String versionField,
    @Nullable Estimate estimate,
    Set<Trait> traits) {
  enum Trait {
    /** Its event is not from before {@code --since}. */
    SELECTED,
    /** An earlier event has the same id, so the worker has most likely skipped this one. */
    REPEAT,
    /** An earlier event may have had the same id, and is gone. */
    POSSIBLE_REPEAT,
    /** Its document has the id of its source document, so no other event writes there. */
    MIRROR
  }

  /** How well a stored version fits an effect, from worst to best. */
  enum Match {
    NONE,
    BY_VALUE,
    READ_AT_THAT_TIME,
    INSERTED_AT_THAT_TIME,
    EXACT
  }

  boolean is(Trait trait) {
    return traits.contains(trait);
  }

  boolean isDelete() {
    return fields == null;
  }

  /** A delete writes every field, and every write decides whether {@code _id} exists. */
  boolean writes(String name) {
    return fields == null || name.equals(Target.ID) || fields.containsKey(name);
  }

  /** Returns the value that it leaves in a field. For {@code _id} it tells only if there is one. */
  @Nullable BsonValue valueOf(String name) {
    return fields == null ? null : name.equals(Target.ID) ? BsonBoolean.TRUE : fields.get(name);
  }

  boolean matches(Version stored) {
    return match(stored) != Match.NONE;
  }

  /** Returns the evidence that a stored version came from this effect's event. */
  Match match(Version stored) {
    if (estimate == null) {
      if (Positions.identity(version.sent()).equals(Positions.identity(stored.sent()))) {
        return Match.EXACT;
      }
      boolean isSame =
          stored.mayBeUndated()
              && version.hasValueOf(stored)
              && version.sent().tie().equals(stored.sent().tie());
      return isSame ? Match.BY_VALUE : Match.NONE;
    }
    long lead =
        estimate.clusterTime() - Positions.clusterTime(stored.sent()).orElse(Long.MAX_VALUE);
    if (lead < 0 || is(Trait.REPEAT)) {
      return Match.NONE;
    }
    if (lead <= 1) {
      return lead == 0 ? Match.INSERTED_AT_THAT_TIME : Match.READ_AT_THAT_TIME;
    }
    return is(Trait.MIRROR) || version.hasValueOf(stored) ? Match.BY_VALUE : Match.NONE;
  }

  /** Returns whether it wins over another effect. Throws {@code Reject} if they have no order. */
  boolean follows(Effect other) {
    if (version.replaces(other.version) || other.version.replaces(version)) {
      return other.version.wasSentBefore(version);
    }
    return other.version.isBefore(version)
        || (!version.isBefore(other.version) && number > other.number);
  }

  byte[] toBytes() {
    BsonDocument document =
        new BsonDocument("n", new BsonInt64(number))
            .append("e", new BsonInt64(event))
            .append("v", VersionFormat.write(version))
            .append(
                "t",
                new BsonArray(traits.stream().map(one -> new BsonString(one.name())).toList()));
    if (fields != null) {
      document.put("f", fields);
    }
    if (versionField != null) {
      document.put("p", new BsonString(versionField));
    }
    if (estimate != null) {
      document.put("c", new BsonInt64(estimate.clusterTime()));
      document.put("s", new BsonInt64(estimate.firstScan().getEpochSecond()));
      Optional.ofNullable(estimate.createdAt())
          .ifPresent(time -> document.put("i", new BsonInt64(time.getEpochSecond())));
    }
    return Payloads.bytes(document);
  }

  static Effect fromBytes(byte[] bytes) {
    BsonDocument document = Payloads.fromBytes(bytes);
    ToLongFunction<String> number = name -> document.getInt64(name).getValue();
    Estimate estimate = null;
    if (document.containsKey("c")) {
      Instant createdAt =
          document.containsKey("i") ? Instant.ofEpochSecond(number.applyAsLong("i")) : null;
      estimate =
          new Estimate(
              number.applyAsLong("c"), createdAt, Instant.ofEpochSecond(number.applyAsLong("s")));
    }
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    document.getArray("t").forEach(one -> traits.add(Trait.valueOf(one.asString().getValue())));
    return new Effect(
        number.applyAsLong("n"),
        number.applyAsLong("e"),
        VersionFormat.read(document.getDocument("v")),
        document.get("f") instanceof BsonDocument fields ? fields : null,
        document.get("p") instanceof BsonString path ? path.getValue() : null,
        estimate,
        traits);
  }
}
