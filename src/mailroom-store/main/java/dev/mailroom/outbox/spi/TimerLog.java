package dev.mailroom.outbox.spi;

import dev.mailroom.store.spi.Publication;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A store's waiting timers. Commits set and cancel them, as {@link Publication#timers} says. {@link
 * OutboxLog}'s rules apply, and no call may take longer because more timers wait.
 */
public interface TimerLog {
  int PAGE_TIMERS = 200;

  /** Returns when the first timers are due, the earliest first. */
  List<Instant> dueTimes(int limit);

  /**
   * Returns the first timers that are due at this time, in the order of {@link Timer#DUE_FIRST}. It
   * should end at about {@link #PAGE_TIMERS} timers or {@link OutboxLog#PAGE_CHARACTERS} bytes.
   *
   * @param after the last timer of the previous page, or null for the first page
   */
  List<Timer> due(Instant now, @Nullable Timer after);

  /**
   * Returns the pages of all the timers after this one, due or not. It reads each page when that is
   * needed.
   */
  default Stream<List<Timer>> pagesAfter(@Nullable Timer after) {
    return Stream.iterate(
        due(Timer.LATEST, after),
        page -> !page.isEmpty(),
        page -> due(Timer.LATEST, page.get(page.size() - 1)));
  }

  /**
   * Removes each timer and commits its {@link Timer#publications} atomically, keeping their order
   * within a lane. It leaves out a timer whose revision is no longer stored, and may leave out one
   * that another transaction is changing.
   *
   * @return the timers that it fired
   * @throws dev.mailroom.Reject if the store refuses a document that one of them inserts
   */
  List<Timer> fire(List<Timer> timers);
}
