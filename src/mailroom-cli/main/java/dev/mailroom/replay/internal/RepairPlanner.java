package dev.mailroom.replay.internal;

import dev.mailroom.Reject;
import dev.mailroom.replay.internal.Effect.Trait;
import dev.mailroom.replay.internal.Ledger.Role;
import dev.mailroom.replay.internal.ReplayOptions.OutsideChanges;
import dev.mailroom.replay.internal.ReplayOptions.Unwritten;
import dev.mailroom.spi.History.Estimate;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.internal.merge.VersionFormat;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Compares one stored document with what today's routes make of its events, field by field. A value
 * that a replayed event wrote is taken back, and the field's true last write is merged in its
 * place. Against any other value, that write competes by its version, as a live one would.
 */
final class RepairPlanner {
  /** Where a stored version came from. */
  private enum Author {
    REPLAYED,
    /** An event that the replay leaves alone, or code that had read the document. */
    LEFT,
    /** Either a replayed event or another with nearly the same position. */
    DOUBTFUL,
    UNKNOWN
  }

  private final Ledger ledger;
  private final DocumentStore store;
  private final TargetRules rules;
  private final DocKey key;
  private final MergedDocument stored;
  private final BsonDocument fields;
  private final Map<String, Version> lastWrites;
  private final Timeline timeline;

  private final Map<Version, Author> authors = new HashMap<>();
  private final Map<Version, List<String>> retractions = new LinkedHashMap<>();
  private final Map<String, Effect> upserts = new LinkedHashMap<>();
  private final Set<String> changedNames = new HashSet<>();
  private final Set<SendOrder> strangers = new HashSet<>();
  private @Nullable Version deleted;
  private @Nullable Version undeleted;
  private @Nullable Version keptDelete;
  private @Nullable Effect delete;
  private @Nullable String problem;
  private boolean differsEarlier;
  private boolean isUndecided;

  RepairPlanner(Ledger ledger, DocumentStore store, TargetRules rules, MergedDocument stored) {
    this.ledger = ledger;
    this.store = store;
    this.rules = rules;
    this.key = stored.key();
    this.stored = stored;
    this.fields = stored.fields().orElseGet(BsonDocument::new);
    this.lastWrites = stored.lastWrites();
    this.deleted = stored.lastDelete().orElse(null);
    this.timeline = new Timeline(() -> ledger.effects(key), lastWrites, deleted);
  }

  /** Throws {@link Reject} if the document must not be touched. */
  Repair plan() {
    if (isAheadOfItsEvents() && !mayOverwrite("another program has raised its versionField")) {
      return new Repair(List.of(), problem, strangers, true, false);
    }
    planDelete();
    Set<String> names = new LinkedHashSet<>(fields.keySet());
    names.addAll(lastWrites.keySet());
    names.addAll(timeline.names());
    names.remove(Target.ID);
    key.target().docIdFields().forEach(names::remove);
    names.forEach(this::planField);
    planExistence();
    timeline.checkOrder(changedNames);
    boolean isAffected = timeline.hasSelected() || authors.containsValue(Author.REPLAYED);
    // Half a repair could remove a field without adding the one that replaces it.
    return new Repair(
        isUndecided ? List.of() : writes(), problem, strangers, isAffected, differsEarlier);
  }

  private boolean isAheadOfItsEvents() {
    return timeline.names().stream()
        .anyMatch(
            name -> {
              Effect winner = timeline.winner(name);
              String path = winner == null ? null : winner.versionField();
              return winner != null
                  && path != null
                  && isAllowed(winner)
                  && FieldPaths.steps(path).get(0).equals(name)
                  && !holds(name, winner)
                  && stored.statesLaterVersion(path);
            });
  }

  /** Returns whether a field is as the effect leaves it, or missing if there is no effect. */
  private boolean holds(String name, @Nullable Effect effect) {
    BsonValue wanted = effect == null ? null : effect.valueOf(name);
    return Objects.equals(wanted == null ? null : store.asStored(wanted), fields.get(name));
  }

  private void planDelete() {
    Effect last = timeline.lastDelete();
    if (last != null && isInEffect(last)) {
      return;
    }
    Version known = deleted;
    boolean isMisplaced = known != null && last != null && last.matches(known);
    if (known != null && (isMisplaced || hidesAnUpsert(known))) {
      Author author = authorOf(known);
      if (author == Author.DOUBTFUL && rules.options().unwritten() != Unwritten.KEEP) {
        throw Timeline.unknownOrder();
      }
      if (author == Author.REPLAYED && (isMisplaced || mayUndelete())) {
        undeleted = known;
        deleted = null;
      } else if (author == Author.REPLAYED) {
        keptDelete = known;
      }
    }
    boolean isNeeded = undeleted != null || stored.before().isPresent();
    if (last != null
        && isNeeded
        && isAllowed(last)
        && (deleted == null || timeline.beats(last, deleted))) {
      delete = last;
      changedNames.add(Target.ID);
    }
  }

  /** Another program may have created the document again. Then only the tombstone tells. */
  private boolean isInEffect(Effect last) {
    Version known =
        deleted != null || stored.before().isEmpty()
            ? deleted
            : store.tombstone(key).map(VersionFormat::read).orElse(null);
    return known != null && last.matches(known) && fits(last, known);
  }

  private boolean hidesAnUpsert(Version known) {
    return timeline.names().stream()
        .map(timeline::winner)
        .anyMatch(
            winner ->
                winner != null
                    && !winner.isDelete()
                    && !known.precedes(timeline.versionOf(winner)));
  }

  private void planField(String name) {
    Version last = lastWrites.get(name);
    Effect winner = timeline.winner(name);
    Author author =
        last == null ? Author.UNKNOWN : stored.wasSetAfterRead(name) ? Author.LEFT : authorOf(last);
    if (holds(name, winner)) {
      keepValue(name, winner);
    } else if (last != null && author == Author.REPLAYED) {
      override(name, last, winner);
    } else if (winner != null && compete(name, author, winner)) {
      write(name, winner);
    } else if (last != null && fields.containsKey(name)) {
      explain(last, author, winner);
    }
  }

  /** A right value is written again if its version is wrong, or a new delete would remove it. */
  private void keepValue(String name, @Nullable Effect winner) {
    Version last = lastWrites.get(name);
    boolean isWrong =
        last != null
            && !stored.wasSetAfterRead(name)
            && !fits(winner, last)
            && authorOf(last) == Author.REPLAYED
            && (timeline.isStillWritten(name) || rules.removesUnwritten());
    if (last != null && isWrong) {
      retract(name, last);
    }
    if (winner != null && !winner.isDelete() && (isWrong || delete != null)) {
      upserts.put(name, winner);
    }
  }

  /** Returns whether a stored version is the effect's. An estimate is no reason to doubt one. */
  private static boolean fits(@Nullable Effect effect, Version stored) {
    if (effect == null || !(effect.estimate() != null || effect.matches(stored))) {
      return false;
    }
    return effect.version().isFromField()
        ? effect.version().hasValueOf(stored)
        : !stored.isFromField();
  }

  private void override(String name, Version last, @Nullable Effect winner) {
    boolean isSuperseded = winner != null && last.precedes(timeline.versionOf(winner));
    if ((timeline.isStillWritten(name) || isSuperseded || mayTakeBack(name, winner))
        && (winner == null || mayWrite(name, winner))) {
      if (winner != null && isSuperseded) {
        checkIsNoRepeat(winner);
      }
      retract(name, last);
      if (winner != null) {
        write(name, winner);
      }
    }
  }

  /** Returns whether a write wins over a value that no replayed event is known to have written. */
  private boolean compete(String name, Author author, Effect winner) {
    Version last = lastWrites.getOrDefault(name, deleted);
    if (!isAllowed(winner)) {
      differsEarlier |= last == null || winner.matches(last);
      return false;
    }
    // An event's write would win the tie with its own earlier delete.
    if (winner.isDelete() ? delete == null : keptDelete != null && winner.matches(keptDelete)) {
      return false;
    }
    if (last == null) {
      return mayWrite(name, winner);
    }
    if (author == Author.DOUBTFUL && timeline.ownerOf(last) != null) {
      throw Timeline.unknownOrder();
    }
    boolean hasSeenIt = stored.wasSetAfterRead(name) && !last.precedes(timeline.versionOf(winner));
    if (hasSeenIt || !timeline.beats(winner, last)) {
      return false;
    }
    checkIsNoRepeat(winner);
    return mayWrite(name, winner);
  }

  /** Returns false if the write could undo what another program did, and the user has not asked. */
  private boolean mayWrite(String name, Effect winner) {
    if (winner.isDelete()) {
      return true;
    }
    if (stored.before().isEmpty()) {
      // A tombstone goes when its document returns, so nothing was there to erase since.
      return stored.lastDelete().isPresent()
          || mayOverwrite("it does not exist, and another program may have erased it");
    }
    Version last = lastWrites.get(name);
    if (fields.containsKey(name)) {
      return last != null
          || mayOverwrite("another program wrote a field that today's routes write too");
    }
    boolean wasNeverThere =
        last == null ? hasExistedSince(winner) : stored.lastDelete().equals(Optional.of(last));
    return wasNeverThere || mayOverwrite("it lacks a field that another program may have erased");
  }

  /** A document that was erased and then created again has only versions of later events. */
  private boolean hasExistedSince(Effect effect) {
    Version version = timeline.versionOf(effect);
    return timeline.isProven(effect)
        || Stream.concat(lastWrites.values().stream(), stored.lastDelete().stream())
            .anyMatch(one -> one.wasSentBefore(version))
        || undeleted != null;
  }

  private boolean mayOverwrite(String doubt) {
    OutsideChanges choice = rules.options().outsideChanges();
    if (choice == null) {
      problem = doubt + "; pass --outside-changes keep or --outside-changes overwrite";
      isUndecided = true;
    }
    return choice == OutsideChanges.OVERWRITE;
  }

  /** Decides whether a value that stays, and that today's routes do not give, is a failure. */
  private void explain(Version last, Author author, @Nullable Effect winner) {
    if (author == Author.DOUBTFUL
        && !(winner == null && rules.options().unwritten() == Unwritten.KEEP)) {
      problem =
          "it has a value that today's routes do not give, and its version does not tell which event wrote it; correct it by hand, or pass --unwritten keep";
    } else if (author == Author.UNKNOWN
        && winner != null
        && isAllowed(winner)
        && mayBeSameEvent(last, winner)) {
      problem =
          "another channel wrote it, perhaps for the same event, so their order is not known; if that channel was this worker's, replay it there, and otherwise write the newest event again";
    } else if (author == Author.UNKNOWN && rules.expectsEventOf(last) && !isAnotherChannels(last)) {
      strangers.add(last.sent());
    }
  }

  /** Returns whether another channel gave the version to a known change, or in a scan. */
  private boolean isAnotherChannels(Version last) {
    return rules.sharesSource()
        && Positions.clusterTime(last.sent()).stream()
            .anyMatch(time -> ledger.hasEventAt(time) || Positions.isFromScan(last));
  }

  /**
   * Returns whether a version from another channel of the same collection may be of this event, or
   * of an older one. Two channels give a change the same cluster time, but a scan gives its own.
   */
  private boolean mayBeSameEvent(Version last, Effect winner) {
    long theirs = Positions.clusterTime(last.sent()).orElse(0);
    long own = Positions.clusterTime(winner.version().sent()).orElse(0);
    Instant time = Positions.timeOf(last).orElse(Instant.MIN);
    if (theirs == 0
        || own == 0
        || winner.version().differsInValueFrom(last)
        || !rules.sharesSource()
        || !time.isBefore(rules.startedAt())) {
      return false;
    }
    boolean isFromObjectId =
        Positions.isWholeSecond(time)
            && Positions.timeOf(winner.version()).filter(time::isAfter).isPresent();
    return !isFromObjectId && (theirs <= own || !ledger.hasEventAt(theirs));
  }

  private void planExistence() {
    Version last = lastWrites.get(Target.ID);
    Effect winner = timeline.winner(Target.ID);
    if (winner == null || winner.isDelete()) {
      if (last != null
          && authorOf(last) == Author.REPLAYED
          && (delete != null || rules.removesUnwritten())) {
        retract(Target.ID, last);
      }
    } else if (stored.before().isPresent()) {
      keepValue(Target.ID, winner);
    } else if (compete(Target.ID, Author.UNKNOWN, winner)) {
      write(Target.ID, winner);
    }
  }

  private Author authorOf(Version version) {
    return authors.computeIfAbsent(version, this::findAuthor);
  }

  private Author findAuthor(Version version) {
    SendOrder sent = version.sent();
    Effect owner = timeline.ownerOf(version);
    boolean isLeft = ledger.has(Role.LEFT, sent);
    if (ledger.has(Role.REPLAYED, sent)) {
      // The records of one outbox commit can share a version, which then has no tie.
      return owner == null && (isLeft || sent.tie().isEmpty()) ? Author.DOUBTFUL : Author.REPLAYED;
    }
    if (isLeft || (owner != null && !owner.is(Trait.SELECTED))) {
      return Author.LEFT;
    }
    if (owner != null) {
      Estimate estimate = owner.estimate();
      return estimate != null && ledger.hasUnknownEffectsAfter(estimate, owner.event())
          ? Author.DOUBTFUL
          : Author.REPLAYED;
    }
    if (ledger.mayHave(Role.REPLAYED, sent)) {
      return Author.DOUBTFUL;
    }
    return ledger.mayHave(Role.LEFT, sent) ? Author.LEFT : Author.UNKNOWN;
  }

  /** A document that comes back from a wrong delete needs its events from before the selection. */
  private boolean isAllowed(Effect effect) {
    return effect.is(Trait.SELECTED) || undeleted != null;
  }

  private boolean mayUndelete() {
    return mayRemove("its event no longer deletes it, but that delete may have been an erasure");
  }

  private boolean mayTakeBack(String name, @Nullable Effect winner) {
    String unwritten = "it has a field that its event no longer writes, but ";
    if (!rules.others().isEmpty()) {
      return mayRemove(
          unwritten + rules.otherNames() + " may have written that for the same event");
    }
    if (timeline.winner(Target.ID) == null) {
      return mayRemove("today's routes write it for no event, so it would be removed");
    }
    if (winner == null && ledger.mayHaveLostWriteOf(key.target(), name)) {
      return mayRemove(unwritten + "an earlier event that has left the source may have set it");
    }
    return rules.removesUnwritten();
  }

  private boolean mayRemove(String doubt) {
    Unwritten choice = rules.options().unwritten();
    if (choice == null) {
      problem = doubt + "; pass --unwritten keep or --unwritten remove";
    }
    return choice == Unwritten.REMOVE;
  }

  private void checkIsNoRepeat(Effect winner) {
    if (winner.is(Trait.POSSIBLE_REPEAT)
        && !timeline.isProven(winner)
        && !winner.version().isFromField()) {
      throw new Reject(
          "the worker may have skipped one of its events as a repeat of one that the source no longer has; give the route a versionField, which puts a repeat in its place");
    }
  }

  private void retract(String name, Version last) {
    retractions.computeIfAbsent(last, none -> new ArrayList<>()).add(name);
  }

  private void write(String name, Effect winner) {
    changedNames.add(name);
    if (!winner.isDelete()) {
      upserts.put(name, winner);
    }
  }

  private List<Write> writes() {
    List<Write> writes = new ArrayList<>();
    if (undeleted != null) {
      writes.add(new Write.Undelete(key, undeleted));
    }
    // The document's existence goes last, because it depends on which fields are left.
    Version made = lastWrites.get(Target.ID);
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
