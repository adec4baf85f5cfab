package dev.mailroom.store;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.LogContext;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.store.internal.BsonMapper;
import dev.mailroom.store.internal.ConflictQueue;
import dev.mailroom.store.internal.InboxOptions;
import dev.mailroom.store.internal.Marks;
import dev.mailroom.store.internal.StagedChanges;
import dev.mailroom.store.internal.StripedLock.Turn;
import dev.mailroom.store.internal.failed.InboxDeadLetters;
import dev.mailroom.store.spi.Commit;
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
import org.jspecify.annotations.Nullable;

/**
 * A {@link MessageIterator} that applies each message to a store exactly once. The message's
 * changes commit in one transaction with a mark, and a repeat that finds the mark is skipped.
 * Messages that the consumer loop gives up on go to the store's {@code failed}. An inbox is
 * thread-safe, and each method that sets an option returns a new inbox.
 *
 * <pre>{@code
 * Inbox inbox = Inbox.of(store, "counter", (message, changes) ->
 *     changes.increment("totals", "orders", "count", 1));
 * SqsProcessor processor = SqsProcessor.create(inbox, SqsConfig.forQueue("orders").build());
 * }</pre>
 */
public final class Inbox implements MessageIterator {
  private final InboxStore store;
  private final InboxIterator iterator;
  private final InboxOptions options;
  private final Marks marks;
  private final InboxDeadLetters deadLetters;
  private final Map<ObjectMapper, BsonMapper> mappers = new ConcurrentHashMap<>();
  private final ConflictQueue conflictQueue = new ConflictQueue();

  private Inbox(InboxStore store, InboxIterator iterator, InboxOptions options) {
    this.store = store;
    this.iterator = iterator;
    this.options = options;
    this.marks = new Marks(store, options, iterator.targets());
    this.deadLetters = new InboxDeadLetters(store, options, marks);
  }

  /**
   * Creates an inbox. The worker's name, which must not be blank, appears in {@code failed} and
   * separates the marks of two inboxes that receive the same message.
   */
  public static Inbox of(Store store, String worker, InboxIterator iterator) {
    if (worker.isBlank()) {
      throw new IllegalArgumentException("a worker's name must not be empty");
    }
    InboxOptions options = new InboxOptions(worker, null, null, Map.of(), "", Remove.NONE);
    return new Inbox(InboxStore.of(store), iterator, options);
  }

  /**
   * Detects repeats by the value at this dotted path in the body instead of the message id, so a
   * message that was sent twice is applied once. A message with no value there is rejected.
   */
  public Inbox withIdField(String idField) {
    return withIdField(List.of(idField));
  }

  /**
   * Detects repeats by the first of these paths that has a value. The last path may be {@code
   * $messageId}, which falls back on the id that the message arrived with.
   */
  public Inbox withIdField(List<String> paths) {
    return new Inbox(store, iterator, options.withIdField(paths));
  }

  /** Treats every message as having arrived on this channel of a topology. */
  public Inbox onChannel(String channel) {
    return new Inbox(store, iterator, options.withChannel(channel));
  }

  @Override
  public Optional<DeadLetterSink> deadLetterSink() {
    return Optional.of(deadLetters);
  }

  /**
   * Makes {@link Changes} find this target's documents by a field other than {@code _id}. With
   * several fields, an id is a {@code List} of their values.
   */
  public Inbox withDocIdField(String target, String... docIdField) {
    return new Inbox(store, iterator, options.with(new Target(target, List.of(docIdField))));
  }

  /**
   * Deletes the source's documents as its {@link Remove} option says. Throws {@link
   * IllegalArgumentException} if that is needed and the source is not in the store's database.
   */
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
    marks.claimOrigin(message, attempt.reachedInbox(deadLetters));
    if (message.isTicket()) {
      // A loop resolves its own tickets, so this one came from outside a loop or is misrouted.
      if (!deadLetters.redrive(message, this)) {
        LogContext.LOG.warn(
            "{} is a redrive for another worker, so its message stays in failed", message);
      }
    } else if (iterator.wants(message)) {
      applyOnce(message);
    } else if (message.systemAttributes().containsKey(InboxDeadLetters.REDRIVEN)) {
      // Skipping it would remove its only copy from failed.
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
                ? applyThenCheckMark(message, mark)
                : checkMarkThenApply(message, mark);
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

  private @Nullable Commit checkMarkThenApply(Message message, Mark mark) throws Exception {
    return isMarked(message, mark) ? repeat(message, mark) : apply(message, mark);
  }

  /**
   * Saves a read by checking the mark only if the iterator fails. A repeat must not count as a
   * failure, and it could fail under a route that has changed since the message was applied.
   */
  private @Nullable Commit applyThenCheckMark(Message message, Mark mark) throws Exception {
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

  /** Handles a repeat, whose source document is removed too. Returns the commit on a conflict. */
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

  /** Runs the iterator and commits. Returns the commit if it conflicted, and otherwise null. */
  private @Nullable Commit apply(Message message, Mark mark) throws Exception {
    Attempt attempt = message.attempt();
    StagedChanges changes = new StagedChanges(store, options, message, () -> mapperOf(message));
    try {
      iterator.handle(message, changes);
    } catch (Exception failure) {
      // Documents are read one by one, so the iterator may have seen a state that never existed.
      Commit dropped = changes.close(mark, null);
      if (wasCutShort(attempt) || changes.readsStillHold()) {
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
      StoreOutbox.of(store).committed(Publication.records(commit.publications()), attempt);
    }
    return outcome == Outcome.CONFLICT ? commit : null;
  }

  private BsonMapper mapperOf(Message message) {
    return mappers.computeIfAbsent(
        message.mapper(), mapper -> new BsonMapper(mapper, NumberAddition.of(store)));
  }

  private static boolean wasCutShort(Attempt attempt) {
    return attempt.isAbandoned() || Thread.currentThread().isInterrupted();
  }
}
