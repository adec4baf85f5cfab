package dev.mailroom.outbox.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.Reject;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Sends pages of outbox records. Lanes are sent in parallel, but each has only one record in
 * flight, because a batch request can fail in part. One thread drives it, and others run requests.
 */
final class Forwarder {
  private static final int MAX_REQUESTS = 16;
  private static final int BATCH_SIZE = 10;
  private static final int MAX_RECORDS = 4000;

  /** Stops a few busy lanes from filling the buffer. Their other records are fetched again. */
  private static final int MAX_PER_LANE = 100;

  /** With this many lanes stuck the destination is down, so no more records are fetched. */
  private static final int MAX_STUCK = 1000;

  private static final int NOTE_EVERY = 5;
  private static final Backoff BACKOFF = new Backoff(200, 30_000);

  /** A lane whose first record was not accepted. */
  record Stuck(long sequence, int failures, long retryAt) {}

  private record Answer(List<OutboxRecord> records, Receipt receipt) {}

  private static final Answer WAKE_UP = new Answer(List.of(), new Receipt(List.of(), null));
  private static final Receipt NO_TOPIC =
      new Receipt(List.of(), "no topic of this process sends to its destination");

  private final Relays relays;
  private final InstantSource clock;
  private final TroubleLog trouble;
  private final boolean movesRefused;
  private final Map<String, Deque<OutboxRecord>> lanes = new HashMap<>();
  private final Deque<String> ready = new ArrayDeque<>();
  private final Map<String, Stuck> stuck = new HashMap<>();
  private final List<OutboxRecord> accepted = new ArrayList<>();
  private final BlockingQueue<Answer> answers = new LinkedBlockingQueue<>();
  private final Map<OutboxRecord, String> problemsToStore = new HashMap<>();
  private int requests;
  private int records;
  private long characters;

  /** When the requests began to fail without one being accepted since, if they have. */
  private long failingSince = Long.MAX_VALUE;

  /** With {@code movesRefused}, a record that its destination refuses for good moves to failed. */
  Forwarder(Relays relays, InstantSource clock, TroubleLog trouble, boolean movesRefused) {
    this.movesRefused = movesRefused;
    this.relays = relays;
    this.clock = clock;
    this.trouble = trouble;
  }

  /** Returns the lanes that the next page must skip: those buffered or waiting for a retry. */
  Set<String> busyLanes() {
    long now = clock.millis();
    // A lane that is long overdue and has not appeared in a page was emptied by another relay.
    stuck.values().removeIf(lane -> lane.retryAt < now - 2 * BACKOFF.longestMillis());
    Set<String> busy = new HashSet<>(lanes.keySet());
    accepted.forEach(record -> busy.add(record.lane()));
    stuck.entrySet().stream()
        .filter(lane -> lane.getValue().retryAt > now)
        .forEach(lane -> busy.add(lane.getKey()));
    return busy;
  }

  Map<String, Stuck> stuck() {
    return stuck;
  }

  boolean hasRoom() {
    long now = clock.millis();
    return records < MAX_RECORDS
        && characters < 2L * OutboxLog.PAGE_CHARACTERS
        && stuck.values().stream().filter(lane -> lane.retryAt > now).count() < MAX_STUCK;
  }

  /**
   * Returns whether lanes are waiting for a free request, and less than a page has been accepted.
   */
  boolean isMidPage() {
    return !ready.isEmpty() && accepted.size() < OutboxLog.PAGE_RECORDS;
  }

  /** Returns whether records have been refused for at least this long, and none accepted. */
  boolean hasFailedFor(long millis) {
    return !stuck.isEmpty() && failingSince <= clock.millis() - millis;
  }

  boolean holds(String lane) {
    return lanes.containsKey(lane);
  }

  boolean isIdle() {
    return lanes.isEmpty() && accepted.isEmpty();
  }

  /** Buffers a page, which must have been fetched without the {@link #busyLanes}. */
  void add(List<OutboxRecord> page) {
    for (OutboxRecord record : page) {
      String name = record.lane();
      Deque<OutboxRecord> lane = lanes.computeIfAbsent(name, unused -> new ArrayDeque<>());
      if (lane.isEmpty()) {
        ready.add(name);
      }
      if (lane.size() < MAX_PER_LANE) {
        lane.add(record);
        count(record, 1);
      }
    }
  }

  /** Starts requests for the first record of each lane that has none in flight. */
  void send() {
    while (requests < MAX_REQUESTS && !ready.isEmpty()) {
      // A lane that has failed is sent alone, so that it cannot fail other lanes' records again.
      boolean alone = stuck.containsKey(ready.element());
      List<OutboxRecord> batch = new ArrayList<>(List.of(lane(ready.remove()).element()));
      for (Iterator<String> next = ready.iterator();
          !alone && batch.size() < BATCH_SIZE && next.hasNext(); ) {
        String name = next.next();
        OutboxRecord head = lane(name).element();
        if (!stuck.containsKey(name) && head.topic().equals(batch.get(0).topic())) {
          batch.add(head);
          next.remove();
        }
      }
      requests++;
      relays.executor.execute(
          () -> answers.add(new Answer(batch, settleRefused(batch, publish(batch)))));
    }
  }

  /** Waits at most this long for an answer or a wake-up, and then handles all answers. */
  void awaitAnswers(long millis) throws InterruptedException {
    for (Answer answer = answers.poll(millis, TimeUnit.MILLISECONDS);
        answer != null;
        answer = answers.poll()) {
      if (!answer.records.isEmpty()) {
        handleAnswer(answer);
      }
    }
  }

  /** Ends a wait for answers. Any thread may call this. */
  void wake() {
    answers.add(WAKE_UP);
  }

  /** Returns the age of the oldest record that is buffered or stuck, or zero. */
  Duration lag() {
    return Stream.concat(
            lanes.values().stream().map(lane -> lane.element().sequence()),
            stuck.values().stream().map(Stuck::sequence))
        .min(Long::compare)
        .map(OutboxRecord::ageOf)
        .orElse(Duration.ZERO);
  }

  /** Removes the accepted records from the store and returns them. Stores the others' problems. */
  List<OutboxRecord> removeAccepted() {
    List<OutboxRecord> removed = List.copyOf(accepted);
    if (!removed.isEmpty()) {
      relays.log.remove(removed);
      accepted.clear();
    }
    try {
      problemsToStore.forEach(relays.log::noteProblem);
    } catch (Outage ignored) {
      // The notes are only for operators. A real outage will fail the next request too.
    }
    problemsToStore.clear();
    return removed;
  }

  /** Drops the buffered lanes outside these shards, unless they have a request in flight. */
  void keepOnly(String shards) {
    Predicate<String> isForeign = lane -> shards.indexOf(lane.charAt(0)) < 0;
    ready.stream().filter(isForeign).forEach(this::drop);
    ready.removeIf(isForeign);
    stuck.keySet().removeIf(isForeign);
  }

  /** Returns whether a record of this shard is buffered, in flight or still to be removed. */
  boolean isBusyWith(int shard) {
    return Stream.concat(lanes.keySet().stream(), accepted.stream().map(OutboxRecord::lane))
        .anyMatch(lane -> lane.charAt(0) == shard);
  }

  private Receipt publish(List<OutboxRecord> batch) {
    List<Outgoing> messages = batch.stream().map(OutboxRecord::toOutgoing).toList();
    try {
      Optional<Publisher> publisher = relays.topics.sender(batch.get(0).topic());
      return publisher.map(found -> found.publish(messages)).orElse(NO_TOPIC);
    } catch (Outage e) {
      return new Receipt(List.of(), Text.firstLine(e));
    } catch (RuntimeException | Error e) {
      return new Receipt(List.of(), "the publisher threw " + e.getClass().getName());
    }
  }

  /** Moves refused records to failed and counts them as accepted, so that their lanes continue. */
  private Receipt settleRefused(List<OutboxRecord> batch, Receipt receipt) {
    List<Outgoing> settled = new ArrayList<>(receipt.accepted());
    for (OutboxRecord record : batch) {
      String reason = receipt.refused().get(record.id());
      if (reason != null && movesRefused) {
        try {
          relays.addFailed(record, null, Text.oneLine(reason));
          settled.add(record.toOutgoing());
        } catch (RuntimeException | Error e) {
          String cause = e instanceof Reject ? Text.firstLine(e) : Text.withoutPayload(e);
          return new Receipt(settled, reason + "; it cannot move to failed: " + cause);
        }
      }
    }
    return new Receipt(settled, receipt.problem());
  }

  private void handleAnswer(Answer answer) {
    requests--;
    Set<String> acceptedIds = answer.receipt.accepted().stream().map(Outgoing::id).collect(toSet());
    failingSince =
        !acceptedIds.isEmpty()
            ? Long.MAX_VALUE
            : stuck.isEmpty() ? clock.millis() : Math.min(failingSince, clock.millis());
    for (OutboxRecord record : answer.records) {
      String name = record.lane();
      if (acceptedIds.contains(record.id())) {
        accepted.add(record);
        count(lane(name).remove(), -1);
        if (stuck.remove(name) != null && stuck.isEmpty()) {
          trouble.ended("sending works again");
        }
        if (lane(name).isEmpty()) {
          lanes.remove(name);
        } else {
          ready.add(name);
        }
      } else {
        drop(name);
        Stuck before = stuck.get(name);
        int failures = before == null ? 1 : before.failures + 1;
        String problem = Text.oneLine(String.valueOf(answer.receipt.problem()));
        long retryAt = clock.millis() + BACKOFF.millisAfter(failures);
        stuck.put(name, new Stuck(record.sequence(), failures, retryAt));
        // The problem is stored again every few failures, because it may have changed.
        if (before == null || before.sequence != record.sequence() || failures % NOTE_EVERY == 0) {
          problemsToStore.put(record, problem);
        }
        trouble.failed(record + " was not sent, and is retried: " + problem);
      }
    }
  }

  private void drop(String name) {
    lane(name).forEach(record -> count(record, -1));
    lanes.remove(name);
  }

  private void count(OutboxRecord record, int sign) {
    records += sign;
    characters += (long) sign * record.body().length();
  }

  private Deque<OutboxRecord> lane(String name) {
    return Objects.requireNonNull(lanes.get(name));
  }
}
