package dev.mailroom.test;

import static dev.mailroom.test.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.failed.Edits;
import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.spi.FailedCount;
import dev.mailroom.store.spi.FailedFilter;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/**
 * The tests of searching, counting, editing and expiring failed messages, which every store must
 * pass.
 */
public interface FailedConformance extends InboxStoreFixture {
  private FailedMessage addFailed(String worker, String body, String reason, Instant at) {
    Message message = message("received", 5).toBuilder().body(body).build();
    FailedMessage failed = new FailedMessage(worker, "own", message, reason, "", 1, at);
    store().addFailed(failed);
    return failed;
  }

  /** Returns the keys that a scan gives. It asks for one at a time, so that it has to go on. */
  private List<String> scan(FailedFilter filter) {
    List<String> keys = new ArrayList<>();
    for (String after = ""; after != null; ) {
      FailedLog.Stretch stretch = store().failedLog().scan(after, 1, filter);
      stretch.heads().forEach(head -> keys.add(head.key()));
      after = stretch.end();
    }
    return keys;
  }

  @Test
  default void scansCountsAndReadsFailedMessagesWithoutMissingOne() {
    Instant time = Instant.ofEpochMilli(1_700_000_000_000L);
    String small = addFailed("w", "\"Zo\\u00eb 100%_\\u0000\"", "order 1 is lost", time).key();
    String large =
        addFailed("w", "x ".repeat(150_000) + "ZOË 100%_\0", "order 2 is lost", time.plusSeconds(1))
            .key();
    String other = addFailed("v", "{}", "it's $wrong", time.plusSeconds(2)).key();
    FailedLog log = store().failedLog();
    log.markRedriven(List.of(large));
    String cause = "order … is lost";

    assertThat(scan(FailedFilter.NONE)).containsExactly(small, large, other);
    assertThat(
            scan(
                new FailedFilter(
                    "w", "own", null, FailureCause.id(cause), "zoë 100%_\0", Set.of())))
        .containsSubsequence(small, large);
    assertThat(scan(new FailedFilter(null, other, "'s $", null, "hidden", Set.of("t"))))
        .contains(other);
    assertThat(log.getAll(List.of(large, small, "gone")))
        .containsOnlyKeys(large, small)
        .allSatisfy((key, failed) -> assertThat(failed.key()).isEqualTo(key));
    Map<String, FailedCount> counts = new HashMap<>();
    log.count(
        some -> {
          some.forEach(count -> counts.merge(count.cause(), count, FailedCount::plus));
          return true;
        });
    assertThat(counts)
        .hasSize(2)
        .containsEntry(cause, new FailedCount("w", cause, 2, 1, time, time.plusSeconds(1)));
  }

  @Test
  default void keepsAnEditedMessagesOriginalAndIdUntilItIsApplied() {
    FailedMessage edited =
        Edits.withBody(
            addFailed("w", "{\"id\": \"own\"}", "why", Instant.now()), "{\"id\": \"new\"}");
    FailedLog log = store().failedLog();
    log.remove(scan(FailedFilter.NONE));
    store().addFailed(edited);
    NamedQueue queue = new NamedQueue("queue");
    List<String> ids = new CopyOnWriteArrayList<>();
    Inbox inbox =
        inbox(
                (message, changes) -> {
                  ids.add(message.id());
                  if (ids.size() == 1) {
                    throw new Reject("again");
                  }
                })
            .withIdField("id");

    queue.redrive(log.page("", 1).get(0));
    queue.drain("t", inbox);
    assertThat(log.page("", 5))
        .extracting(head -> List.of(head.id(), head.reason(), head.edited()))
        .containsExactly(List.of("own", "again", true));
    assertThat(Edits.originalBody(store().failed(1).get(0).message()))
        .contains("{\"id\": \"own\"}");

    queue.redrive(log.page("", 1).get(0));
    queue.drain("t", inbox);
    assertThat(ids).containsExactly("own", "own");
    assertThat(log.page("", 5)).isEmpty();
  }

  @Test
  default void keepsAMessageThatFailsAgainBetweenItsListingAndItsRemoval() {
    Instant time = Instant.ofEpochMilli(1_700_000_000_123L);
    List<String> bodies = List.of("small", "large".repeat(60_000));
    bodies.forEach(body -> addFailed("w", body, "why", time));
    addFailed("w", "fails once", "why", time);
    FailedLog log = store().failedLog();
    List<FailedHead> listed = log.page("", 5);
    bodies.forEach(body -> addFailed("w", body, "again", time.plusMillis(1)));

    assertThat(log.removeUnchanged(listed)).isOne();

    assertThat(store().failed(5))
        .extracting(FailedMessage::reason)
        .containsExactly("again", "again");
    assertThat(log.removeUnchanged(log.page("", 5))).isEqualTo(2);
    assertThat(store().failed(5)).isEmpty();
  }

  @Test
  default void deletesOnlyItsOwnWorkersMessagesOnceTheirRetentionIsOver() {
    Instant now = Instant.now();
    Instant old = now.minus(Duration.ofDays(60));
    addFailed("another service's", "other worker", "why", old);
    Message elsewhere = Message.builder("another service's", "1", "other topic").build();
    store().addFailed(new FailedMessage("w", "1", elsewhere, "why", "", 1, old.plusSeconds(1)));
    String redriven = addFailed("w", "redriven", "why", old.plusSeconds(2)).key();
    addFailed("w", "expired", "why", old.plusSeconds(3));
    addFailed("w", "recent", "why", now.minus(Duration.ofDays(29)));
    store().failedLog().markRedriven(List.of(redriven));
    store().keepFailedFor(Duration.ofDays(30));

    try (ConsumerLoop loop = new NamedQueue("queue").loop("t", inbox((message, changes) -> {}))) {
      loop.start();
      eventually(
          () ->
              assertThat(store().failed(9))
                  .extracting(failed -> failed.message().body())
                  .containsExactly("other worker", "other topic", "redriven", "recent"));
    }
  }
}
