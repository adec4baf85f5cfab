package dev.mailroom.store;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.LogContext;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.store.internal.BsonMapper;
import dev.mailroom.store.internal.ConflictQueue;
import dev.mailroom.store.internal.InboxOptions;
import dev.mailroom.store.internal.Marks;
import dev.mailroom.store.internal.StagedChanges;
import dev.mailroom.store.internal.StripedLock.Turn;
import dev.mailroom.store.internal.failed.InboxDeadLetters;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.DocumentTransport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * An iterator whose effects commit once for each message, together with a mark that a repeat finds.
 * Messages that the loop gives up on go to the store's {@code failed}.
 */
public final class Inbox implements MessageIterator {
  private final InboxStore store;
  private final InboxIterator iterator;
  private final InboxOptions options;
  private final Marks marks;
  private final InboxDeadLetters failures;
  private final Map<ObjectMapper, BsonMapper> bindings = new ConcurrentHashMap<>();
  private final ConflictQueue conflictQueue = new ConflictQueue();

  private Inbox(InboxStore store, InboxIterator iterator, InboxOptions options) {
    this.store = store;
    this.iterator = iterator;
    this.options = options;
    this.marks = new Marks(store, options, iterator.targets());
    this.failures = new InboxDeadLetters(store, options, marks);
  }

  /**
   * The worker's name stands in {@code failed}, and keeps apart two inboxes that get one message.
   */
  public static Inbox of(Store store, String worker, InboxIterator iterator) {
    if (worker.isBlank()) {
      throw new IllegalArgumentException("a worker's name must not be empty");
    }
    InboxOptions options = new InboxOptions(worker, null, null, Map.of(), "", Remove.NONE);
    return new Inbox(InboxStore.of(store), iterator, options);
  }

  /**
   * A copy that tells repeats by this dotted path in the body, so a double send counts once. A
   * message with no value there is rejected.
   */
  public Inbox withIdField(String idField) {
    return withIdField(List.of(idField));
  }

  /**
   * With the first of these paths that has a value. The last can be {@code $messageId}, for the id
   * that the message came with.
   */
  public Inbox withIdField(List<String> paths) {
    return new Inbox(store, iterator, options.withIdField(paths));
  }

  /** A copy that takes every message to have come on this channel of a topology. */
  public Inbox onChannel(String channel) {
    return new Inbox(store, iterator, options.withChannel(channel));
  }

  @Override
  public Optional<DeadLetterSink> deadLetterSink() {
    return Optional.of(failures);
  }

  /**
   * A copy whose {@code changes} find this target's documents by a field other than {@code _id}.
   * With several fields, an id is a list.
   */
  public Inbox withDocIdField(String target, String... docIdField) {
    return new Inbox(store, iterator, options.with(new Target(target, List.of(docIdField))));
  }

  /** A copy that deletes the documents of this source as its {@code remove} option says. */
  public Inbox removingFrom(DocumentTransport source) {
    if (source.remove() != Remove.NONE && !source.isIn(store)) {
      throw new IllegalArgumentException(
          "remove needs the collection \"%s\" to be in the store's database"
              .formatted(source.collection()));
    }
    return new Inbox(store, iterator, options.removing(source.collection(), source.remove()));
  }

  @Override
  public void handle(Message received) throws Exception {
    Message message = options.onChannel(received);
    Attempt attempt = message.attempt();
    attempt.whenStopping(store::flush);
    marks.learn(message, attempt.reachedInbox(failures));
    if (message.isTicket()) {
      // A loop resolves its own tickets, so this one comes from outside a loop, or is astray.
      if (!failures.redrive(message, this)) {
        LogContext.LOG.warn(
            "{} is a redrive for another worker, so its message stays in failed", message);
      }
    } else if (iterator.wants(message)) {
      applyOnce(message);
    } else if (message.systemAttributes().containsKey(InboxDeadLetters.REDRIVEN)) {
      // Passing it over would take the only copy out of failed.
      throw new Reject("it was redriven, and no route takes its type");
    }
  }

  private void applyOnce(Message received) throws Exception {
    Attempt attempt = received.attempt();
    Message message = options.identify(received);
    Mark mark = marks.of(message);
    if (marks.isMarkedUnderOwnNames(message) && repeat(message, mark) == null) {
      return;
    }
    Turn turn = Turn.NONE;
    for (int conflicts = 1; ; conflicts++) {
      Commit conflicted;
      try {
        conflicted =
            iterator.isPure() && message.receiveCount() <= 1
                ? applyBeforeLooking(message, mark)
                : applyAfterLooking(message, mark);
      } finally {
        turn.close();
      }
      if (conflicted == null) {
        return;
      }
      int count = conflicts;
      turn = attempt.offTheClock(() -> conflictQueue.await(conflicted, count));
    }
  }

  private @Nullable Commit applyAfterLooking(Message message, Mark mark) throws Exception {
    return isMarked(message, mark) ? repeat(message, mark) : apply(message, mark);
  }

  /** A repeat must not fail, as it might under a route that has changed since it was applied. */
  private @Nullable Commit applyBeforeLooking(Message message, Mark mark) throws Exception {
    try {
      return apply(message, mark);
    } catch (Outage | InterruptedException notTheMessage) {
      throw notTheMessage;
    } catch (Exception failure) {
      if (!wasCutShort(message.attempt()) && isMarked(message, mark)) {
        return repeat(message, mark);
      }
      throw failure;
    }
  }

  private boolean isMarked(Message message, Mark mark) {
    return message.attempt().offTheClock(() -> store.isMarked(mark));
  }

  /** A second document with the first one's idField is settled too, and so is removed. */
  private @Nullable Commit repeat(Message message, Mark mark) {
    message.attempt().foundMark();
    Removal removal = options.removal(message, Remove.ALL);
    if (removal == null) {
      return null;
    }
    Commit commit = new Commit(mark, Map.of(), List.of(), List.of(), removal);
    Outcome outcome = message.attempt().offTheClock(() -> store.commit(commit));
    return outcome == Outcome.CONFLICT ? commit : null;
  }

  /** Runs the iterator and commits. Gives the commit if that conflicted, else null. */
  private @Nullable Commit apply(Message message, Mark mark) throws Exception {
    Attempt attempt = message.attempt();
    StagedChanges changes =
        new StagedChanges(
            options::target, key -> read(key, attempt), () -> mapperOf(message), store, message);
    try {
      iterator.handle(message, changes);
    } catch (Exception failure) {
      // Documents are read one by one, so it may have failed on a state that never existed.
      Commit dropped = changes.close(mark, null);
      if (wasCutShort(attempt) || isCurrent(dropped, attempt)) {
        throw failure;
      }
      return dropped;
    }
    Commit commit = changes.close(mark, options.removal(message, Remove.ALL));
    if (attempt.isAbandoned() || Thread.interrupted()) {
      throw new InterruptedException("the iterator was interrupted, so its changes may be partial");
    }

    long start = System.nanoTime();
    Outcome outcome = attempt.offTheClock(() -> store.commit(commit));
    attempt.waitedForCommit(
        Duration.ofNanos(System.nanoTime() - start), outcome == Outcome.CONFLICT);
    if (outcome == Outcome.LATE) {
      attempt.lostToNewer();
    }
    if (outcome == Outcome.REPEAT) {
      attempt.foundMark();
    }
    if (outcome.isApplied()) {
      store.outbox().committed(Publication.records(commit.publications()), attempt);
    }
    return outcome == Outcome.CONFLICT ? commit : null;
  }

  private BsonMapper mapperOf(Message message) {
    return bindings.computeIfAbsent(
        message.mapper(), mapper -> new BsonMapper(mapper, NumberAddition.of(store)));
  }

  private static boolean wasCutShort(Attempt attempt) {
    return attempt.isAbandoned() || Thread.currentThread().isInterrupted();
  }

  /** A single read was true when it was made, so it needs no second look. */
  private boolean isCurrent(Commit commit, Attempt attempt) {
    return commit.reads().size() < 2
        || commit.reads().entrySet().stream()
            .allMatch(seen -> read(seen.getKey(), attempt).equals(seen.getValue()));
  }

  private Optional<BsonDocument> read(DocKey key, Attempt attempt) {
    return attempt.offTheClock(() -> DocumentStore.of(store).get(key)).map(Bookkeeping::without);
  }
}
