package dev.mailroom.operations.internal;

import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.outbox.spi.TimerLog;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Lists and cancels the timers that wait for their time. */
public record WaitingTimers(Deployment deployment) {

  private static final Pattern PLACE = Pattern.compile("(\\d{1,15})-(\\d{1,18})-[0-9a-f]{8}");

  /**
   * A timer.
   *
   * @param id names it until it fires or is set again. It is also its place in the listing.
   * @param key the key of its message
   */
  public record Waiting(
      String id, String topic, @Nullable String key, Instant dueAt, String body) {}

  /**
   * Returns a page, the first to be due first.
   *
   * @param after the {@link Page#next} of the previous page, or "" for the first
   */
  public Page<Waiting> list(String after, int limit) {
    Stream<Timer> timers = from(after.isEmpty() ? null : placed(after, 0));
    return Page.of(timers.limit(limit + 1L).map(this::describe).toList(), limit, Waiting::id);
  }

  /** Returns a timer, unless it has fired, or has been cancelled or set again. */
  public Optional<Waiting> get(String id) {
    return withId(id).map(this::describe);
  }

  /** Removes a timer. Returns false if it has fired, or has been cancelled or set again. */
  public boolean cancel(String id) {
    return withId(id).map(timer -> !log().fire(List.of(timer.emptied())).isEmpty()).orElse(false);
  }

  private Optional<Timer> withId(String id) {
    Timer before = placed(id, -1);
    return from(before)
        .takeWhile(
            timer -> timer.dueAt().equals(before.dueAt()) && timer.order() == before.order() + 1)
        .filter(timer -> idOf(timer).equals(id))
        .findFirst();
  }

  /** Returns the timers after this one, and reads each page when it is needed. */
  Stream<Timer> from(@Nullable Timer after) {
    return log().pagesAfter(after).flatMap(List::stream);
  }

  Waiting describe(Timer timer) {
    OutboxRecord record = timer.toRecord();
    return new Waiting(idOf(timer), record.topic(), record.key(), timer.dueAt(), record.body());
  }

  private static String idOf(Timer timer) {
    return timer.dueAt().toEpochMilli() + "-" + timer.order() + "-" + timer.key().substring(0, 8);
  }

  /**
   * Returns a timer that holds only a place in the listing: that of this id, moved by the offset.
   */
  private static Timer placed(String id, int offset) {
    Matcher parts = PLACE.matcher(id);
    if (!parts.matches()) {
      throw new Refusal("that is not a timer's id; take one from the list of timers");
    }
    Instant dueAt = Instant.ofEpochMilli(Long.parseLong(parts.group(1)));
    return new Timer("", "", dueAt, Long.parseLong(parts.group(2)) + offset, new BsonDocument());
  }

  private TimerLog log() {
    return StoreOutbox.of(deployment.store()).log().timers();
  }
}
