package dev.mailroom.cli.internal;

import static java.util.stream.Collectors.groupingBy;

import dev.mailroom.config.internal.Channels;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Source;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.store.internal.failed.Tickets;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.worker.Subscription;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The dead letters in a store's {@code failed}. */
public final class StoredDeadLetters implements DeadLetters {
  private static final int PAGE = 500;

  private final Wiring mailroom;
  private final FailedLog log;
  private final RedriveRoutes routes;
  private final boolean overrides;

  public StoredDeadLetters(Wiring mailroom) {
    this(mailroom, false);
  }

  /** With {@code overrides}, a redriven message replaces stored versions that would stop it. */
  public StoredDeadLetters(Wiring mailroom, boolean overrides) {
    this.overrides = overrides;
    this.routes = new RedriveRoutes(mailroom);
    this.mailroom = mailroom;
    this.log = mailroom.store().failedLog();
  }

  @Override
  public void visit(Selection selection, String after, Predicate<List<FailedHead>> visitor) {
    String from = Collections.max(List.of(after, FailedHead.placeOf(selection.since())));
    for (List<FailedHead> page = log.page(from, PAGE); !page.isEmpty(); ) {
      FailedHead last = page.get(page.size() - 1);
      if (!visitor.test(page.stream().filter(selection::fits).toList())
          || !last.failedAt().isBefore(selection.until())) {
        return;
      }
      page = log.page(last.place(), PAGE);
    }
  }

  @Override
  public Optional<FailedMessage> read(FailedHead head) {
    return log.get(head.key());
  }

  @Override
  public String destination(FailedHead head) {
    if (isSkipped(head)) {
      return "the outbox, for " + head.topic();
    }
    Subscription to = routes.of(head);
    Channels channels = mailroom.config().channels();
    boolean hasWorkers = !mailroom.config().workerNames().isEmpty();
    boolean isUnread = hasWorkers && channels.workersOn(to.topic(), to.channel()).isEmpty();
    String warning = isUnread ? ", which no worker of this config reads" : "";
    return "the channel " + to.channel() + " of " + to.topic() + warning;
  }

  @Override
  public int redrive(List<FailedHead> page) {
    page.stream()
        .filter(StoredDeadLetters::isSkipped)
        .flatMap(head -> read(head).stream())
        .forEach(skipped -> SkippedRecords.putBack(mailroom.store(), skipped));
    page.stream()
        .filter(head -> !isSkipped(head))
        .collect(groupingBy(routes::of))
        .forEach(this::sendTickets);
    return page.size();
  }

  /** Marks before it sends, or the mark could land on a message that has since failed again. */
  private void sendTickets(Subscription from, List<FailedHead> heads) {
    try (Source source = mailroom.transport(from.topic()).source(from.topic(), from.channel())) {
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
