package dev.mailroom.store;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Reject;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.LogContext;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.store.internal.Applier;
import dev.mailroom.store.internal.InboxOptions;
import dev.mailroom.store.internal.Marks;
import dev.mailroom.store.internal.StagingApplier;
import dev.mailroom.store.internal.TransactionApplier;
import dev.mailroom.store.internal.failed.Edits;
import dev.mailroom.store.internal.failed.InboxDeadLetters;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocumentTransport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.TransactionStarter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A {@link MessageIterator} that applies each message to a store exactly once. The message's
 * changes commit in one transaction with a mark, and a repeat that finds the mark is skipped.
 * Messages that the consumer loop gives up on go to the store's {@code failed}. An inbox is
 * thread-safe, and each method that sets an option returns a new inbox. To write with your own
 * database code instead of {@link Changes}, get one from {@link TransactionalStore#inbox}.
 *
 * <pre>{@code
 * Inbox inbox = Inbox.of(store, "counter", (message, changes) ->
 *     changes.increment("totals", "orders", "count", 1));
 * SqsProcessor processor = SqsProcessor.create(inbox, SqsConfig.forQueue("orders").build());
 * }</pre>
 */
public final class Inbox implements MessageIterator {
  private static final Backoff BACKOFF = new Backoff(2, 2000);

  private final InboxStore store;
  private final Applier applier;
  private final InboxOptions options;
  private final Marks marks;
  private final InboxDeadLetters deadLetters;

  private Inbox(InboxStore store, Applier applier, InboxOptions options) {
    this.store = store;
    this.applier = applier;
    this.options = options;
    this.marks = new Marks(store, options, applier.targets());
    this.deadLetters = new InboxDeadLetters(store, options, marks);
  }

  /**
   * Creates an inbox. The worker's name, which must not be blank, appears in {@code failed} and
   * separates the marks of two inboxes that receive the same message.
   */
  public static Inbox of(Store store, String worker, InboxIterator iterator) {
    return with(store, worker, new StagingApplier(InboxStore.of(store), iterator));
  }

  /** Creates an inbox whose transactions a framework starts, on the store's database. */
  public static <T extends Transaction> Inbox of(
      Store store,
      String worker,
      TransactionStarter<T> starter,
      TransactionIterator<? super T> iterator) {
    return with(store, worker, new TransactionApplier<>(store, starter, iterator));
  }

  private static Inbox with(Store store, String worker, Applier applier) {
    return new Inbox(InboxStore.of(store), applier, InboxOptions.of(worker));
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
    return new Inbox(store, applier, options.withIdField(paths));
  }

  /**
   * Adds a check that runs before the iterator, and not for a repeat. What it throws counts as
   * thrown by the iterator. A topology checks a topic's schema in this way.
   */
  public Inbox withCheck(Consumer<Message> check) {
    return new Inbox(store, applier, options.withCheck(check));
  }

  /** Treats every message as having arrived on this channel of a topology. */
  public Inbox onChannel(String channel) {
    return new Inbox(store, applier, options.withChannel(channel));
  }

  @Override
  public Optional<DeadLetterSink> deadLetterSink() {
    return Optional.of(deadLetters);
  }

  @Override
  public boolean isSelfContained() {
    return applier.isSelfContained();
  }

  /**
   * Makes {@link Changes} find this target's documents by a field other than {@code _id}. With
   * several fields, an id is a {@code List} of their values.
   */
  public Inbox withDocIdField(String target, String... docIdField) {
    return new Inbox(store, applier, options.with(new Target(target, List.of(docIdField))));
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
    return new Inbox(store, applier, options.removing(source.collection(), source.remove()));
  }

  @Override
  public void handle(Message received) throws Exception {
    Message message = options.onChannel(received);
    Attempt attempt = message.attempt();
    attempt.whenStopping(store::hurry);
    marks.claimOrigin(message, attempt.reachedInbox(deadLetters));
    if (message.isTicket()) {
      // A loop resolves its own tickets, so this one came from outside a loop or is misrouted.
      if (!deadLetters.redrive(message, this)) {
        LogContext.LOG.warn(
            "{} is a redrive for another worker, so its message stays in failed", message);
      }
    } else if (applier.wants(message)) {
      applyOnce(message);
    } else if (message.systemAttributes().containsKey(Message.REDRIVEN)) {
      // Skipping it would remove its only copy from failed.
      throw new Reject("it was redriven, and no route takes its type");
    }
  }

  private void applyOnce(Message received) throws Exception {
    Message message = options.identify(received);
    message.attempt().identified(message.id());
    Mark mark = marks.of(message);
    if (marks.isMarkedUnderOwnNames(message) || !applier.apply(message, mark, options)) {
      message.attempt().foundMark();
      if (Edits.isEdited(message)) {
        LogContext.LOG.warn(
            "{} has already been applied, so this run of its edit changes nothing", message);
      }
      removeRepeat(message, mark);
    }
    message.attempt().identified(null);
  }

  /** Removes a repeat's source document, as the commit of a new message would. */
  private void removeRepeat(Message message, Mark mark) {
    Removal removal = options.removal(message, Remove.ALL);
    if (removal == null) {
      return;
    }
    Commit commit = new Commit(mark, Map.of(), List.of(), List.of(), removal);
    for (int conflicts = 1;
        message.attempt().offTheClock(() -> store.commit(commit)) == Outcome.CONFLICT;
        conflicts++) {
      BACKOFF.sleepAfter(conflicts);
    }
  }
}
