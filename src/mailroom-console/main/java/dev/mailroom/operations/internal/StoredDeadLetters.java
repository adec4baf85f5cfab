package dev.mailroom.operations.internal;

import static java.util.stream.Collectors.groupingBy;

import dev.mailroom.operations.internal.Deployment.Subscription;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Source;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.store.internal.failed.Tickets;
import dev.mailroom.store.spi.FailedCount;
import dev.mailroom.store.spi.FailedFilter;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The dead letters in a store's {@code failed}. */
final class StoredDeadLetters implements DeadLetters {
  /** Whole messages are read together, up to this many and about this many characters of bodies. */
  private static final int MESSAGES_PER_READ = 100;

  private static final int CHARACTERS_PER_READ = 2_000_000;

  private final Deployment deployment;
  private final FailedLog log;
  private final RedriveRoutes routes;

  StoredDeadLetters(Deployment deployment) {
    this.routes = new RedriveRoutes(deployment);
    this.deployment = deployment;
    this.log = deployment.store().failedLog();
  }

  @Override
  public void visit(
      Selection selection, String after, Progress progress, Predicate<List<FailedHead>> visitor) {
    if (!after.isEmpty() && !after.matches("\\d{13}-\\w*")) {
      throw new Refusal(
          "that is not the place where an earlier page ended; start from the first page");
    }
    MessageSearch search =
        selection.body() == null
            ? null
            : MessageSearch.inStore(deployment, selection.body(), progress);
    FailedFilter filter = selection.toFilter(search == null ? Set.of() : search.encodedTopics());
    String from = Collections.max(List.of(after, FailedHead.placeOf(selection.since())));
    String until =
        selection.until().equals(Instant.MAX)
            ? null
            : FailedHead.placeOf(selection.until().plusMillis(1));
    while (from != null && (until == null || from.compareTo(until) < 0) && !progress.isStopped()) {
      FailedLog.Stretch stretch = log.scan(from, FailedLog.PAGE_MESSAGES, filter);
      progress.add(stretch.examined(), 0);
      List<FailedHead> heads =
          withCauses(stretch.heads()).stream().filter(selection::fits).toList();
      for (List<FailedHead> batch : search == null ? List.of(heads) : batches(heads)) {
        if (progress.isStopped()
            || !visitor.test(search == null ? batch : matching(batch, search))) {
          return;
        }
      }
      from = stretch.end();
    }
  }

  private List<FailedHead> matching(List<FailedHead> batch, MessageSearch search) {
    Map<String, FailedMessage> whole = log.getAll(keys(batch));
    return batch.stream()
        .filter(
            head -> Optional.ofNullable(whole.get(head.key())).filter(search::matches).isPresent())
        .toList();
  }

  /** A message in stored format 1 has no cause beside it, so that is taken from its stack trace. */
  private List<FailedHead> withCauses(List<FailedHead> heads) {
    Map<String, String> causes = new HashMap<>();
    for (List<FailedHead> batch :
        batches(heads.stream().filter(head -> head.cause().isEmpty()).toList())) {
      log.getAll(keys(batch)).forEach((key, failed) -> causes.put(key, FailureCause.of(failed)));
    }
    return heads.stream()
        .map(head -> head.withCause(causes.getOrDefault(head.key(), head.cause())))
        .filter(head -> !head.cause().isEmpty())
        .toList();
  }

  private static List<List<FailedHead>> batches(List<FailedHead> heads) {
    List<List<FailedHead>> batches = new ArrayList<>();
    long characters = 0;
    for (int from = 0, to = 1; to <= heads.size(); to++) {
      characters += heads.get(to - 1).size();
      if (to == heads.size()
          || to - from == MESSAGES_PER_READ
          || characters >= CHARACTERS_PER_READ) {
        batches.add(heads.subList(from, to));
        from = to;
        characters = 0;
      }
    }
    return batches;
  }

  @Override
  public boolean countAll(Progress progress, Consumer<FailedCount> counter) {
    AtomicBoolean hasCauses = new AtomicBoolean(true);
    log.count(
        counts -> {
          hasCauses.set(counts.stream().noneMatch(count -> count.cause().isEmpty()));
          counts.forEach(counter);
          long messages = counts.stream().mapToLong(FailedCount::messages).sum();
          progress.add(messages, messages);
          return hasCauses.get() && !progress.isStopped();
        });
    if (!hasCauses.get()) {
      progress.add(-progress.examined(), -progress.done());
    }
    return hasCauses.get();
  }

  @Override
  public Optional<FailedMessage> read(FailedHead head) {
    return log.get(head.key());
  }

  @Override
  public String destination(FailedHead head, RedriveOptions options) {
    if (isSkipped(head)) {
      return "the outbox, for " + head.topic();
    }
    Subscription to = routes.of(head);
    boolean isUnread =
        !deployment.workers().isEmpty() && deployment.workersOn(to.topic(), to.channel()).isEmpty();
    String warning = isUnread ? ", which no worker of this config reads" : "";
    return "the channel " + to.channel() + " of " + to.topic() + warning;
  }

  @Override
  public int redrive(List<FailedHead> page, RedriveOptions options) {
    page.stream()
        .filter(StoredDeadLetters::isSkipped)
        .flatMap(head -> read(head).stream())
        .forEach(skipped -> SkippedRecords.putBack(deployment.store(), skipped));
    page.stream()
        .filter(head -> !isSkipped(head))
        .collect(groupingBy(routes::of))
        .forEach((to, heads) -> sendTickets(to, heads, options.overrides()));
    return page.size();
  }

  /** Marks before it sends, or the mark could land on a message that has since failed again. */
  private void sendTickets(Subscription from, List<FailedHead> heads, boolean overrides) {
    try (Source source = deployment.transport(from.topic()).source(from.topic(), from.channel())) {
      log.markRedriven(keys(heads));
      source.redrive(heads.stream().map(head -> Tickets.of(head, overrides)).toList());
    }
  }

  @Override
  public int purge(List<FailedHead> page) {
    return page.isEmpty() ? 0 : log.removeUnchanged(page);
  }

  private static List<String> keys(List<FailedHead> heads) {
    return heads.stream().map(FailedHead::key).toList();
  }

  private static boolean isSkipped(FailedHead head) {
    return head.worker().equals(StoreOutbox.WORKER);
  }
}
