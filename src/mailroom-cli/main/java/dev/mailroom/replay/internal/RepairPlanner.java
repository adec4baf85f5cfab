package dev.mailroom.replay.internal;

import dev.mailroom.Reject;
import dev.mailroom.replay.internal.Authors.Author;
import dev.mailroom.replay.internal.Effect.Trait;
import dev.mailroom.replay.internal.ReplayOptions.OutsideChanges;
import dev.mailroom.replay.internal.ReplayOptions.Unwritten;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.internal.merge.VersionFormat;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Target;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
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
  private final HistoryIndex index;
  private final DocumentStore store;
  private final TargetRules rules;
  private final DocKey key;
  private final MergedDocument stored;
  private final BsonDocument fields;
  private final Map<String, Version> lastWrites;
  private final Timeline timeline;

  private final Authors authors;
  private final RepairWrites writes;
  private final Set<String> changedNames = new HashSet<>();
  private final Set<SendOrder> unmatchedVersions = new HashSet<>();
  private @Nullable Version deleted;
  private @Nullable Version undeleted;
  private @Nullable Version keptDelete;
  private @Nullable Effect delete;
  private @Nullable String problem;
  private boolean differsEarlier;
  private boolean isUndecided;

  RepairPlanner(HistoryIndex index, DocumentStore store, TargetRules rules, MergedDocument stored) {
    this.index = index;
    this.store = store;
    this.rules = rules;
    this.key = stored.key();
    this.stored = stored;
    this.fields = stored.fields().orElseGet(BsonDocument::new);
    this.lastWrites = stored.lastWrites();
    this.deleted = stored.lastDelete().orElse(null);
    this.timeline = new Timeline(() -> index.effects(key), lastWrites, deleted);
    this.authors = new Authors(index, rules, timeline);
    this.writes = new RepairWrites(stored, timeline);
  }

  /** Throws {@link Reject} if the document must not be touched. */
  Repair plan() {
    if (isAheadOfItsEvents() && !mayOverwrite("another program has raised its versionField")) {
      return new Repair(List.of(), problem, unmatchedVersions, true, false);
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
    boolean isAffected = timeline.hasSelected() || authors.hasFoundReplayed();
    // Half a repair could remove a field without adding the one that replaces it.
    return new Repair(
        isUndecided ? List.of() : writes.toList(undeleted, delete),
        problem,
        unmatchedVersions,
        isAffected,
        differsEarlier);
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
      Author author = authors.of(known);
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
        last == null
            ? Author.UNKNOWN
            : stored.wasSetAfterRead(name) ? Author.LEFT : authors.of(last);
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
            && authors.of(last) == Author.REPLAYED
            && (timeline.isStillWritten(name) || rules.removesUnwritten());
    if (last != null && isWrong) {
      writes.retract(name, last);
    }
    if (winner != null && !winner.isDelete() && (isWrong || delete != null)) {
      writes.upsert(name, winner);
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
      writes.retract(name, last);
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
        && authors.mayBeSameEvent(last, winner)) {
      problem =
          "another channel wrote it, perhaps for the same event, so their order is not known; if that channel was this worker's, replay it there, and otherwise write the newest event again";
    } else if (author == Author.UNKNOWN
        && rules.expectsEventOf(last)
        && !authors.isAnotherChannels(last)) {
      unmatchedVersions.add(last.sent());
    }
  }

  private void planExistence() {
    Version last = lastWrites.get(Target.ID);
    Effect winner = timeline.winner(Target.ID);
    if (winner == null || winner.isDelete()) {
      if (last != null
          && authors.of(last) == Author.REPLAYED
          && (delete != null || rules.removesUnwritten())) {
        writes.retract(Target.ID, last);
      }
    } else if (stored.before().isPresent()) {
      keepValue(Target.ID, winner);
    } else if (compete(Target.ID, Author.UNKNOWN, winner)) {
      write(Target.ID, winner);
    }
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
    if (winner == null && index.mayHaveLostWriteOf(key.target(), name)) {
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

  private void write(String name, Effect winner) {
    changedNames.add(name);
    if (!winner.isDelete()) {
      writes.upsert(name, winner);
    }
  }
}
