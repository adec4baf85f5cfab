package dev.mailroom.replay.internal;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Reject;
import dev.mailroom.config.internal.ReplayedWorker;
import dev.mailroom.config.internal.ReplayedWorker.Input;
import dev.mailroom.internal.Digest;
import dev.mailroom.internal.MemoryBudget;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.replay.internal.Effect.Trait;
import dev.mailroom.replay.internal.HistoryIndex.Role;
import dev.mailroom.replay.internal.Report.Count;
import dev.mailroom.spi.History.Entry;
import dev.mailroom.spi.History.Estimate;
import dev.mailroom.spi.History.State;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.failed.FailedEvents;
import dev.mailroom.store.internal.merge.SendOrder;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.internal.names.MarkScope;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.internal.names.Reader;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Runs a history through today's routes, and notes in the history index what they would write. */
final class HistoryPass implements AutoCloseable {
  private static final int FAILED_PAGE = 200;

  private final ReplayedWorker worker;
  private final InboxStore store;
  private final HistoryIndex index;
  private final ReplayOptions options;
  private final Report report;

  /** The messages that are in {@code failed}, the ids so far, and the events to publish again. */
  private final DiskMultimap sets = new DiskMultimap();

  private long events;
  private long effects;

  /** What the routes made of an event. With neither a commit nor a failure, none takes it. */
  private record Result(
      Entry entry, @Nullable Commit commit, @Nullable String failure, Fate fate) {}

  /** What the worker has done with an event. */
  private enum Fate {
    APPLIED,
    /** It is still in the channel, or in {@code failed}. */
    WAITING,
    /** It failed, and was then purged or replaced by an edit. */
    WITHDRAWN
  }

  HistoryPass(
      ReplayedWorker worker,
      InboxStore store,
      HistoryIndex index,
      ReplayOptions options,
      Report report) {
    this.worker = worker;
    this.store = store;
    this.index = index;
    this.options = options;
    this.report = report;
  }

  void read(Input input, Runnable progress) {
    loadFailed(input);
    MessageIterator routes = worker.iterator(input, new RecordingStore(store), false);
    Optional<MarkScope> marks =
        NameRegistry.of(store).reader(input.channel(), input.topic()).map(Reader::marks);
    UnaryOperator<Mark> liveMark =
        mark ->
            marks.map(scope -> new Mark(scope.channel(), scope.topic(), mark.id())).orElse(mark);
    Batch<Result> batch = new Batch<>(store.usefulConcurrency(), this::note);
    input
        .history()
        .read(
            entry -> {
              if (!entry.message().sentAt().isBefore(input.start())) {
                batch.add(
                    MemoryBudget.parsedSize(entry.message().body()),
                    () -> run(input, entry, routes, liveMark));
              }
              progress.run();
            });
    batch.flush();
  }

  /** Notes the events that have arrived since {@link #read}, so that their versions are known. */
  void catchUp(Input input) {
    input
        .history()
        .read(
            entry -> {
              if (entry.estimate() == null && !entry.message().sentAt().isBefore(input.start())) {
                SendOrder order = Version.of(entry.message()).sent();
                if (!index.has(Role.REPLAYED, order)
                    && !sets.contains("withdrawn " + keyOf(entry.message()))) {
                  index.addEvent(Role.LEFT, order, null);
                }
              }
            });
  }

  /** Returns whether {@link #read} found this event selected, applied and no repeat. */
  boolean wasReplayed(Entry entry) {
    return sets.contains("replayed " + keyOf(entry.message()));
  }

  /** Returns text that identifies an event among all of the worker's, on every reading. */
  static String keyOf(Message message) {
    return message.isDocument() ? Digest.of(message.topic(), message.body()) : placeOf(message);
  }

  private static String placeOf(Message message) {
    return Digest.of(message.topic(), message.sentAt().toString(), message.position().toString());
  }

  private void loadFailed(Input input) {
    FailedLog log = store.failedLog();
    Batch<Optional<FailedMessage>> batch =
        new Batch<>(
            store.usefulConcurrency(),
            found -> found.ifPresent(failed -> noteFailed(input, failed)));
    for (List<FailedHead> page = log.page("", FAILED_PAGE);
        !page.isEmpty();
        page = log.page(page.get(page.size() - 1).place(), FAILED_PAGE)) {
      page.stream()
          .filter(head -> head.channel().equals(input.channel()))
          // A topic that the worker does not know may be this one under an earlier name.
          .filter(head -> head.topic().equals(input.topic()) || !worker.reads(head.topic()))
          .forEach(head -> batch.add(4L * head.size(), () -> log.get(head.key())));
    }
    batch.flush();
  }

  /** An operator may have edited the body, and stored format 1 has lost a document's position. */
  private void noteFailed(Input input, FailedMessage failed) {
    Message message = failed.message().toBuilder().topic(input.topic()).build();
    sets.add("failed " + placeOf(message));
    sets.add("failed " + keyOf(message));
  }

  private boolean isInFailed(Entry entry) {
    return sets.contains(
        "failed " + (entry.estimate() == null ? placeOf(entry.message()) : keyOf(entry.message())));
  }

  private Result run(
      Input input, Entry entry, MessageIterator routes, UnaryOperator<Mark> liveMark) {
    Message message = entry.message();
    Fate fate =
        entry.state() == State.ACKNOWLEDGED && !isInFailed(entry) ? Fate.APPLIED : Fate.WAITING;
    Mark mark = liveMark.apply(new Mark(input.channel(), input.topic(), message.id()));
    if (fate == Fate.APPLIED && new FailedEvents(store.notes()).contains(message, mark)) {
      return new Result(entry, null, null, Fate.WITHDRAWN);
    }
    try {
      Commit commit = RecordingStore.run(routes, message).orElse(null);
      if (commit == null) {
        return new Result(entry, null, null, fate);
      }
      if (entry.isEdited() && !options.acceptsEdits()) {
        throw new Reject(
            "it was changed after its insert, and insertsOnly ignores that; pass --accept-edits to replay it as it is now");
      }
      // A key that the store cannot hold fails here, as it would in a commit.
      commit.writes().forEach(write -> DocumentStore.of(store).placeOf(write.key()));
      boolean isMarked =
          entry.state() == State.UNACKNOWLEDGED && store.isMarked(liveMark.apply(commit.mark()));
      return new Result(entry, commit, null, isMarked ? Fate.APPLIED : fate);
    } catch (Reject failure) {
      return new Result(entry, null, Text.firstLine(failure), fate);
    }
  }

  private void note(Result result) {
    Message message = result.entry.message();
    Estimate estimate = estimateOf(result.entry);
    boolean isSelected =
        !message
            .sentAt()
            .isBefore(
                result.entry.estimate() == null
                    ? options.since()
                    : options.since().truncatedTo(ChronoUnit.SECONDS));
    if (result.entry.mayFollowLostCopy()) {
      index.addGap();
    }
    if (result.fate == Fate.WITHDRAWN) {
      // The history index must not know it, so that what an edited body wrote is reported as
      // unchecked.
      sets.add("withdrawn " + keyOf(message));
      if (isSelected) {
        report.count(Count.WITHDRAWN);
      }
      return;
    }
    Commit commit = result.fate == Fate.APPLIED ? result.commit : null;
    Role role = commit != null && isSelected ? Role.REPLAYED : Role.LEFT;
    events++;
    index.addEvent(role, Version.of(message).sent(), estimate);
    if (commit != null) {
      noteEffects(result.entry, commit, role);
    } else if (result.commit != null || result.failure != null) {
      if (estimate != null && !isInFailed(result.entry)) {
        index.addUnknownEffects(estimate, events);
      }
      if (isSelected && result.fate == Fate.APPLIED && result.failure != null) {
        report.count(Count.EVENTS);
        report.failed(nameOf(message), result.failure);
      } else if (isSelected) {
        report.count(Count.WAITING);
      }
    }
  }

  private void noteEffects(Entry entry, Commit commit, Role role) {
    Message message = entry.message();
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    boolean hasOwnId = worker.hasIdField() || message.attributes().containsKey(Message.OUTBOX_ID);
    if (hasOwnId && !sets.add("id " + commit.mark().key())) {
      traits.add(Trait.REPEAT);
    } else if (worker.hasIdField() && entry.mayFollowLostCopy()) {
      traits.add(Trait.POSSIBLE_REPEAT);
    }
    if (role == Role.REPLAYED) {
      traits.add(Trait.SELECTED);
      report.count(Count.EVENTS);
      if (options.publishes() && !traits.contains(Trait.REPEAT)) {
        sets.add("replayed " + keyOf(message));
      }
    }
    Estimate estimate = estimateOf(entry);
    BsonValue sourceId =
        estimate == null || worker.hasIdField() ? null : Payloads.document(message).get(Target.ID);
    for (Write write : commit.writes()) {
      Set<Trait> all = new HashSet<>(traits);
      if (write.key().target().isKeyedById() && write.key().id().equals(sourceId)) {
        all.add(Trait.MIRROR);
      }
      Version version = (Version) write.version();
      BsonDocument fields = write instanceof Write.Upsert upsert ? upsert.fields() : null;
      index.addEffect(
          write.key(),
          new Effect(effects++, events, version, fields, write.versionField(), estimate, all));
    }
  }

  /** A message that carries its version does not depend on its position. */
  static @Nullable Estimate estimateOf(Entry entry) {
    return entry.message().attributes().containsKey(OutboxRecord.VERSION) ? null : entry.estimate();
  }

  static String nameOf(Message message) {
    return "event " + Text.oneLine(Text.shorten(message.id(), 100));
  }

  @Override
  public void close() {
    sets.close();
  }
}
