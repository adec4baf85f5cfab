package dev.mailroom.test;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.internal.BatchRunner;
import dev.mailroom.outbox.internal.Backlog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.StoreOutbox;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.store.internal.failed.Tickets;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.testing.Destination;
import dev.mailroom.worker.internal.Routes;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the commands for dead letters and stuck records rely on in every store. */
public abstract class RepairConformance extends OutboxConformance {
  @Test
  void pagesThroughFailedMessagesOfOneMillisecondInOrder() {
    Instant now = Instant.ofEpochMilli(1_700_000_000_000L);
    IntStream.range(0, 3)
        .forEach(
            n ->
                store()
                    .addFailed(
                        new FailedMessage("w", "" + n, message("" + n, 5), "why", "", 1, now)));
    FailedLog log = store().failedLog();

    List<FailedHead> first = log.page(FailedHead.placeOf(now), 2);
    List<FailedHead> second = log.page(first.get(1).place(), 2);

    assertThat(Stream.concat(first.stream(), second.stream()).map(FailedHead::place))
        .hasSize(3)
        .doesNotHaveDuplicates()
        .isSorted();
    assertThat(log.page(FailedHead.placeOf(now.plusMillis(1)), 2)).isEmpty();
  }

  @Test
  void appliesALargeRedrivenMessageOnceHoweverManyTicketsCome() throws Exception {
    Message large = message("1", 5).toBuilder().body("x".repeat(300_000)).build();
    store().addFailed(new FailedMessage("w", "1", large, "why", "", 1, Instant.now()));
    FailedLog log = store().failedLog();
    FailedHead head = log.page("", 1).get(0);
    log.markRedriven(List.of(head.key(), "gone"));
    assertThat(log.page("", 5)).singleElement().matches(FailedHead::redriven);
    Inbox inbox =
        inbox(
            (message, changes) ->
                changes.increment("t", message.id(), "length", message.body().length()));

    for (String ticket : List.of("first", "second")) {
      inbox.handle(
          message(ticket, 9).toBuilder().attributes(Tickets.of(head, false).attributes()).build());
    }
    inbox.handle(large);

    assertHolds("t", "{_id: '1', length: 300000}");
    assertThat(log.page("", 5)).isEmpty();
  }

  @Test
  void keepsARedrivenMessageThatFailsAgain() {
    store().addFailed(new FailedMessage("w", "1", message("1", 5), "first", "", 1, Instant.now()));
    FailedHead head = store().failedLog().page("", 1).get(0);
    store().failedLog().markRedriven(List.of(head.key()));
    Inbox inbox =
        inbox(
            (message, changes) -> {
              throw new Reject("second");
            });

    List<Integer> unfinished =
        new BatchRunner(inbox, LoopOptions.builder().build())
            .run(
                List.of(
                    message("ticket", 9).toBuilder()
                        .attributes(Tickets.of(head, false).attributes())
                        .build()),
                ofMinutes(1));

    assertThat(unfinished).isEmpty();
    assertThat(store().failedLog().page("", 5))
        .extracting(one -> List.of(one.id(), one.reason(), one.redriven()))
        .containsExactly(List.of("1", "second", false));
  }

  @Test
  void keepsARedrivenMessageThatIsAnotherWorkersOrHasNoRoute() throws Exception {
    store().addFailed(new FailedMessage("w", "1", message("1", 5), "why", "", 1, Instant.now()));
    Message ticket =
        message("ticket", 9).toBuilder()
            .attributes(Tickets.of(store().failedLog().page("", 1).get(0), false).attributes())
            .build();

    Inbox.of(store(), "other", (message, changes) -> changes.increment("t", 1, "n", 1))
        .handle(ticket);
    assertThatThrownBy(
            () -> inbox(new Routes("eventType", List.of(), Routes.Unmatched.IGNORE)).handle(ticket))
        .hasMessageContaining("no route");

    assertHolds("t");
    assertThat(store().failed(5)).hasSize(1);
  }

  @Test
  void letsAKeyFlowPastASkippedRecordAndTakesThatBack() {
    Destination out = topic("out");
    out.refuse(message -> message.body().equals("1"));
    store().addToOutbox("out", "k", List.of(1, 2));
    StoreOutbox outbox = store().outbox();
    String lane = OutboxRecord.of("out", "k", "", null).lane();
    outbox.relays().forward(Map.of(lane, Long.MAX_VALUE), ofSeconds(30));

    Backlog backlog = Backlog.of(outbox.relays(), 5).get(0);
    Backlog.Head stuck = backlog.oldest().get(0);
    assertThat(List.of(backlog.records(), stuck.behind(), stuck.problem().orElseThrow()))
        .containsExactly(2L, 1L, "refused by the test");
    SkippedRecords.skip(
        store(), Backlog.firstWithId(outbox.relays(), stuck.record().id()).orElseThrow());
    SkippedRecords.putBack(store(), store().failed(1).get(0));
    out.refuse(message -> false);
    outbox.relays().forward(Map.of(lane, Long.MAX_VALUE), ofSeconds(30));

    assertThat(out.bodies()).containsExactly("2", "1");
    assertThat(out.messages().get(1).id()).isEqualTo(stuck.record().id());
    assertThat(store().failed(1)).isEmpty();
  }
}
