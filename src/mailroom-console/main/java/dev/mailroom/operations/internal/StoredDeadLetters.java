package dev.mailroom.operations.internal;

import static java.util.stream.Collectors.groupingBy;

import dev.mailroom.operations.internal.Deployment.Subscription;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Source;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.store.internal.failed.Tickets;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The dead letters in a store's {@code failed}. */
final class StoredDeadLetters implements DeadLetters {
  private static final int PAGE = 500;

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
    MessageSearch search = MessageSearch.of(deployment, selection);
    String from = Collections.max(List.of(after, FailedHead.placeOf(selection.since())));
    for (List<FailedHead> page = log.page(from, PAGE); !page.isEmpty() && !progress.isStopped(); ) {
      FailedHead last = page.get(page.size() - 1);
      progress.add(page.size(), 0);
      if (!visitor.test(
              search.filter(
                  page.stream().map(this::withCause).filter(selection::fits).toList(), this))
          || !last.failedAt().isBefore(selection.until())) {
        return;
      }
      page = log.page(last.place(), PAGE);
    }
  }

  /** A message in stored format 1 has no cause beside it, so that is taken from its stack trace. */
  private FailedHead withCause(FailedHead head) {
    return head.cause().isEmpty()
        ? head.withCause(read(head).map(FailureCause::of).orElse(""))
        : head;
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
  public void purge(List<FailedHead> page) {
    log.remove(keys(page));
  }

  private static List<String> keys(List<FailedHead> heads) {
    return heads.stream().map(FailedHead::key).toList();
  }

  private static boolean isSkipped(FailedHead head) {
    return head.worker().equals(StoreOutbox.WORKER);
  }
}
