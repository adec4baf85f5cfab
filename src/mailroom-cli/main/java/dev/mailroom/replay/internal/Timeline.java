package dev.mailroom.replay.internal;

import dev.mailroom.Reject;
import dev.mailroom.replay.internal.Effect.Match;
import dev.mailroom.replay.internal.Effect.Trait;
import dev.mailroom.spi.History.Estimate;
import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The effects of today's routes on one document, reduced to the one that decides each field. Where
 * an event's position is only estimated, the document's stored versions tell the true one.
 */
final class Timeline {
  private final Supplier<Stream<Effect>> effects;

  /** The effect that fits each stored version best. */
  private final Map<Version, Effect> owners = new HashMap<>();

  /** For each event that owns stored versions, the latest of them. */
  private final Map<Long, Version> proofs = new HashMap<>();

  private final Set<String> stillWritten = new HashSet<>();
  private final Map<String, Effect> upserts = new LinkedHashMap<>();
  private @Nullable Effect lastDelete;
  private boolean hasEstimates;
  private boolean hasSelected;

  /** Takes the version that last wrote each field of the stored document, and its last delete. */
  Timeline(
      Supplier<Stream<Effect>> effects,
      Map<String, Version> lastWrites,
      @Nullable Version deleted) {
    this.effects = effects;
    Map<Version, List<String>> names = new HashMap<>();
    lastWrites.forEach(
        (name, version) -> names.computeIfAbsent(version, none -> new ArrayList<>()).add(name));
    if (deleted != null) {
      names.computeIfAbsent(deleted, none -> new ArrayList<>());
    }
    effects.get().forEach(effect -> names.forEach((version, its) -> claim(effect, version, its)));
    owners.forEach(
        (version, owner) ->
            proofs.merge(owner.event(), version, (a, b) -> a.wasSentBefore(b) ? b : a));
    applied().forEach(this::add);
  }

  private void claim(Effect effect, Version stored, List<String> names) {
    Match match = effect.match(stored);
    if (match == Match.NONE) {
      return;
    }
    List<String> written = names.stream().filter(effect::writes).toList();
    stillWritten.addAll(written);
    Effect known = owners.get(stored);
    boolean isCandidate = match == Match.EXACT || names.isEmpty() || !written.isEmpty();
    if (isCandidate && (known == null || match.compareTo(known.match(stored)) >= 0)) {
      owners.put(stored, effect);
    }
  }

  /** Leaves out the repeats, unless the document shows that the worker applied one. */
  private Stream<Effect> applied() {
    return effects.get().filter(effect -> !effect.is(Trait.REPEAT) || isProven(effect));
  }

  private void add(Effect effect) {
    hasEstimates |= effect.estimate() != null;
    hasSelected |= effect.is(Trait.SELECTED);
    BsonDocument fields = effect.fields();
    if (fields == null) {
      lastDelete = lastDelete == null ? effect : later(lastDelete, effect);
    } else {
      upserts.merge(Target.ID, effect, Timeline::later);
      fields.keySet().forEach(name -> upserts.merge(name, effect, Timeline::later));
    }
  }

  private static Effect later(Effect one, Effect other) {
    return other.follows(one) ? other : one;
  }

  boolean hasSelected() {
    return hasSelected;
  }

  /** Returns the fields that any effect sets. */
  Set<String> names() {
    return upserts.keySet();
  }

  /** Returns the last effect that sets the field or deletes the document. */
  @Nullable Effect winner(String name) {
    Effect upsert = upserts.get(name);
    return upsert == null ? lastDelete : lastDelete == null ? upsert : later(upsert, lastDelete);
  }

  @Nullable Effect lastDelete() {
    return lastDelete;
  }

  @Nullable Effect ownerOf(Version stored) {
    return owners.get(stored);
  }

  /** Returns whether the event that last wrote a stored field still writes it. */
  boolean isStillWritten(String name) {
    return stillWritten.contains(name);
  }

  /** Returns whether the stored document has a version of the effect's event. */
  boolean isProven(Effect effect) {
    return proofs.containsKey(effect.event());
  }

  /** Returns an effect's version, with the true position if the stored document tells it. */
  Version versionOf(Effect effect) {
    Version own = effect.version();
    Version proof = proofs.get(effect.event());
    if (effect.estimate() == null || proof == null) {
      return own;
    }
    SendOrder sent = proof.sent();
    return own.sentAs(
        proof.mayBeUndated() && (own.isFromField() || proof.isFromField())
            ? new SendOrder(own.sent().micros(), sent.tie(), null)
            : sent);
  }

  /** Returns whether an effect wins over a stored version. Throws if that is not known. */
  boolean beats(Effect effect, Version stored) {
    Version own = versionOf(effect);
    Estimate estimate = effect.estimate();
    if (stored.overrides() && own.wasSentBefore(stored)) {
      return false;
    }
    if (estimate == null || isProven(effect) || own.differsInValueFrom(stored)) {
      return own.replaces(stored) || !own.isBefore(stored);
    }
    if (Positions.startsAfter(estimate, stored)) {
      return true;
    }
    if (Positions.endsBefore(estimate, stored)) {
      return false;
    }
    throw unknownOrder();
  }

  /** Throws unless each of these fields would end the same in every order that is possible. */
  void checkOrder(Set<String> names) {
    if (!hasEstimates || names.isEmpty()) {
      return;
    }
    applied()
        .forEach(
            effect -> {
              for (String name : names) {
                Effect winner = winner(name);
                if (winner != null
                    && effect.writes(name)
                    && !Objects.equals(effect.valueOf(name), winner.valueOf(name))
                    && !isSurelyBefore(effect, winner)) {
                  throw unknownOrder();
                }
              }
            });
  }

  /** Confirms the order in which {@link Effect#follows} has put two effects. */
  private boolean isSurelyBefore(Effect first, Effect second) {
    if (first.event() == second.event() || first.version().differsInValueFrom(second.version())) {
      return true;
    }
    Estimate early = first.estimate();
    Estimate late = second.estimate();
    if (late != null && !isProven(second)) {
      return (early == null || isProven(first))
          ? Positions.startsAfter(late, versionOf(first))
          : late.createdAt() != null
              && late.createdAt().isAfter(Positions.secondOf(early.clusterTime()));
    }
    Version known = versionOf(second);
    if (early == null) {
      return late == null || first.version().wasSentBefore(known);
    }
    return Positions.endsBefore(early, known)
        || (late != null
            && early.clusterTime() <= late.clusterTime()
            && Positions.isInsertionOrder(
                late, Objects.requireNonNull(proofs.get(second.event()))));
  }

  static Reject unknownOrder() {
    return new Reject(
        "release 0.1.0 did not keep the positions of its events, and its versions do not tell their order; give the route a versionField, or write its newest event again");
  }
}
