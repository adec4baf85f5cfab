package dev.mailroom.operations.internal;

import dev.mailroom.Outage;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.spi.FailedCount;
import dev.mailroom.store.spi.FailedHead;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Lists, counts, redrives and purges dead letters. Get one for each operation, as it is not
 * thread-safe. A method may throw {@link Refusal} or {@link Outage}.
 */
public final class FailedMessages {
  /** A summary with more rows than this has one more row for the rest. */
  private static final int MAX_GROUPS = 1000;

  private static final int MAX_NAMED = 10;

  private final DeadLetters letters;

  /**
   * The dead letters of one worker that have one cause.
   *
   * @param causeId selects them through {@link Selection#withGroup}. It is null in the row that
   *     counts the causes for which a summary has no room.
   * @param cause describes it without any text of the messages
   * @param redriven how many of them are being redriven
   */
  public record Group(
      String worker,
      @Nullable String causeId,
      String cause,
      long messages,
      long redriven,
      Instant first,
      Instant last) {}

  /**
   * What a redrive did.
   *
   * @param destinations how many were meant for each destination, which is described in words
   * @param tooOld how many stay unless they are sent {@link RedriveOptions#asNew}
   * @param noRoom how many stay in an SQS queue, because two more attributes do not fit
   */
  public record Redriven(Map<String, Long> destinations, long sent, long tooOld, long noRoom) {}

  /**
   * What a purge did.
   *
   * @param kept how many stay because they are being redriven
   */
  public record Purged(long deleted, long kept) {}

  /** A message with the key that it is stored under. */
  public record Keyed(String key, FailedMessage message) {}

  private FailedMessages(DeadLetters letters) {
    this.letters = letters;
  }

  /** Opens the store's {@code failed}. */
  public static FailedMessages inStore(Deployment deployment) {
    return new FailedMessages(new StoredDeadLetters(deployment));
  }

  /** Opens a topic's SQS dead-letter queue. A topic with several queues needs a channel. */
  public static FailedMessages inQueue(
      Deployment deployment, String topic, @Nullable String channel) {
    return new FailedMessages(new QueueDeadLetters(deployment, topic, channel));
  }

  /**
   * Returns a page, the oldest first.
   *
   * @param after the {@link Page#next} of the previous page, or "" for the first
   */
  public Page<FailedHead> list(Selection selection, String after, int limit, Progress progress) {
    List<FailedHead> heads = new ArrayList<>();
    letters.visit(
        selection,
        after,
        progress,
        page -> {
          heads.addAll(page);
          progress.add(0, page.size());
          return heads.size() <= limit;
        });
    return Page.of(heads, limit, FailedHead::place);
  }

  /** Passes each selected message to the action, whole. */
  public void forEach(Selection selection, Progress progress, Consumer<FailedMessage> action) {
    forEachPage(
        selection,
        progress,
        page -> {
          page.forEach(head -> letters.read(head).ifPresent(action));
          return page.size();
        });
  }

  /**
   * Returns the selected message, or throws {@link Refusal} with their keys if there are several.
   */
  public Optional<Keyed> only(Selection selection) {
    List<String> matches = new ArrayList<>();
    List<Keyed> first = new ArrayList<>();
    letters.visit(
        selection,
        "",
        new Progress(),
        page -> {
          if (matches.isEmpty() && !page.isEmpty()) {
            letters
                .read(page.get(0))
                .ifPresent(message -> first.add(new Keyed(page.get(0).key(), message)));
          }
          page.stream()
              .limit(MAX_NAMED)
              .forEach(head -> matches.add(head.key() + " (" + head.worker() + ")"));
          return matches.size() < MAX_NAMED;
        });
    if (matches.size() > 1) {
      throw new Refusal(
          "several messages have that id; give one of their keys instead: "
              + String.join(", ", matches));
    }
    return first.stream().findFirst();
  }

  /** Counts the selected messages by worker and cause, the largest group first. */
  public List<Group> summary(Selection selection, Progress progress) {
    Map<List<String>, FailedCount> counts = new HashMap<>();
    Consumer<FailedCount> add =
        count -> {
          List<String> own = List.of(count.worker(), count.cause());
          boolean hasRow = counts.size() < MAX_GROUPS || counts.containsKey(own);
          counts.merge(hasRow ? own : List.of(count.worker(), ""), count, FailedCount::plus);
        };
    String worker = selection.worker();
    Consumer<FailedCount> addOfWorker =
        count -> {
          if (worker == null || worker.equals(count.worker())) {
            add.accept(count);
          }
        };
    boolean isCountable = selection.equals(Selection.all().withGroup(worker, null));
    if (!isCountable || !letters.countAll(progress, addOfWorker)) {
      counts.clear();
      forEachPage(
          selection,
          progress,
          page -> {
            page.stream().map(FailedCount::of).forEach(add);
            return page.size();
          });
    }
    return counts.entrySet().stream()
        .map(row -> group(row.getKey().get(1), row.getValue()))
        .sorted(Comparator.comparingLong(Group::messages).reversed().thenComparing(Group::first))
        .toList();
  }

  private static Group group(String cause, FailedCount count) {
    return new Group(
        count.worker(),
        cause.isEmpty() ? null : FailureCause.id(cause),
        cause.isEmpty() ? "(other causes)" : cause,
        count.messages(),
        count.redriven(),
        count.first(),
        count.last());
  }

  /** Sends the selected messages back to their workers. Each leaves once it has been applied. */
  public Redriven redrive(Selection selection, RedriveOptions options, Progress progress) {
    Map<String, Long> destinations = new TreeMap<>();
    AtomicLong tooOld = new AtomicLong();
    long sent =
        forEachPage(
            selection.untilNow(),
            progress,
            all -> {
              List<FailedHead> page =
                  all.stream().filter(head -> !options.holdsBack(head)).toList();
              tooOld.addAndGet(all.size() - page.size());
              page.forEach(
                  head -> destinations.merge(letters.destination(head, options), 1L, Long::sum));
              return options.dryRun() ? page.size() : letters.redrive(page, options);
            });
    long meant = destinations.values().stream().mapToLong(count -> count).sum();
    return new Redriven(destinations, sent, tooOld.get(), meant - sent);
  }

  /** Returns the keys of the messages that a purge would delete, for someone to confirm. */
  public Set<String> keysToPurge(Selection selection, Progress progress) {
    Set<String> keys = new HashSet<>();
    forEachPage(
        selection.untilNow(),
        progress,
        page -> {
          List<FailedHead> chosen = purgeable(selection, page);
          chosen.forEach(head -> keys.add(head.key()));
          return chosen.size();
        });
    return keys;
  }

  /** Deletes the selected messages for good. */
  public Purged purge(Selection selection, Progress progress) {
    return purge(selection, key -> true, progress);
  }

  /** Deletes only those of the selected messages whose keys someone has confirmed. */
  public Purged purge(Selection selection, Predicate<String> isConfirmed, Progress progress) {
    AtomicLong kept = new AtomicLong();
    long deleted =
        forEachPage(
            selection.untilNow(),
            progress,
            page -> {
              List<FailedHead> unneeded = purgeable(selection, page);
              kept.addAndGet(page.size() - unneeded.size());
              return letters.purge(
                  unneeded.stream().filter(head -> isConfirmed.test(head.key())).toList());
            });
    return new Purged(deleted, kept.get());
  }

  /**
   * A message that is being redriven stays, unless the selection names it by its id or its text.
   */
  private static List<FailedHead> purgeable(Selection selection, List<FailedHead> page) {
    return page.stream().filter(head -> selection.namesMessages() || !head.redriven()).toList();
  }

  /** Returns the sum of what the action returns, which is how many of a page it has dealt with. */
  private long forEachPage(
      Selection selection, Progress progress, ToIntFunction<List<FailedHead>> action) {
    long before = progress.done();
    letters.visit(
        selection,
        "",
        progress,
        page -> {
          progress.add(0, page.isEmpty() ? 0 : action.applyAsInt(page));
          return true;
        });
    return progress.done() - before;
  }
}
