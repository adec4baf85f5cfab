package dev.mailroom.consume;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.spi.Source;
import dev.mailroom.testing.ManualClock;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A queue in memory that follows a test's clock, records each request and fails when it is told to.
 * It has long polls and message groups. A handle is the body and the receive count, such as "a#2",
 * so the bodies of one test must differ.
 */
final class FakeSource implements Source {
  /** How long a receive waits for a message, by the test's clock. */
  static final Duration LONG_POLL = Duration.ofSeconds(20);

  enum Call {
    RECEIVE,
    ACKNOWLEDGE,
    EXTEND,
    RELEASE
  }

  private static final class Entry {
    final Message message;
    final String group;
    Instant visibleAt = Instant.MIN;
    int receives;

    Entry(Message message) {
      this.message = message;
      this.group = message.position().map(Message.Position::group).orElse(null);
    }

    String handle() {
      return message.body() + "#" + receives;
    }
  }

  // These have one element for each request, failed ones included.
  final List<Integer> receives = new CopyOnWriteArrayList<>();
  final List<List<String>> acknowledgements = new CopyOnWriteArrayList<>();
  final List<List<Hold>> extensions = new CopyOnWriteArrayList<>();
  final List<List<Hold>> releases = new CopyOnWriteArrayList<>();

  /** The handle of each delivery so far. */
  final List<String> delivered = new CopyOnWriteArrayList<>();

  private final ManualClock clock;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<Call, String> outages = new EnumMap<>(Call.class);
  private final Map<String, Call> failingOnce = new HashMap<>();
  private volatile SourceLimits limits;
  private boolean pollsWait = true;
  private int sent;

  /** Its leases last a day, so that moving the clock does not end them. */
  FakeSource(ManualClock clock) {
    this.clock = clock;
    lease(Duration.ofDays(1));
    clock.onAdvance(this::wakePolls);
  }

  /** A loop reads the limits once, so set them before it starts. */
  void setLimits(SourceLimits limits) {
    this.limits = limits;
  }

  void lease(Duration lease) {
    lease(lease, Duration.ofDays(365));
  }

  void lease(Duration lease, Duration longestLease) {
    setLimits(new SourceLimits(10, 10, 32, 2, lease, longestLease, false));
  }

  void send(String... bodies) {
    send(List.of(bodies), message -> {});
  }

  synchronized void send(List<String> bodies, Consumer<Message.Builder> details) {
    for (String body : bodies) {
      Message.Builder message = Message.builder(name(), "id-" + sent++, body);
      details.accept(message);
      entries.add(new Entry(message.build()));
    }
    wakePolls();
  }

  /** Sends "m0", "m1" and so on. */
  List<String> sendNumbered(int count) {
    List<String> bodies = IntStream.range(0, count).mapToObj(i -> "m" + i).toList();
    send(bodies, message -> {});
    return bodies;
  }

  /** A body's first character is its group. */
  synchronized void sendInGroups(String... bodies) {
    for (String body : bodies) {
      var position = new Message.Position(body.substring(0, 1), BigInteger.valueOf(sent));
      send(List.of(body), message -> message.position(position));
    }
  }

  /** Makes every such call throw an {@link Outage} with this text, until {@link #recover}. */
  synchronized void fail(Call call, String text) {
    outages.put(call, text);
    wakePolls();
  }

  synchronized void recover() {
    outages.clear();
  }

  /** Answers TRY_AGAIN for this handle in the next such call, and serves the other entries. */
  synchronized void failOnce(Call call, String handle) {
    failingOnce.put(handle, call);
  }

  /** Makes every message visible though its lease has not ended, as a queue may by mistake. */
  synchronized void deliverAgain() {
    entries.forEach(entry -> entry.visibleAt = Instant.MIN);
    wakePolls();
  }

  /** From now on no receive waits. A loop cannot stop while one does. */
  synchronized void endLongPolls() {
    pollsWait = false;
    wakePolls();
  }

  int visible() {
    return (int) depth().waiting();
  }

  int hidden() {
    return (int) depth().inFlight();
  }

  synchronized int size() {
    return entries.size();
  }

  @Override
  public String name() {
    return "orders";
  }

  @Override
  public SourceLimits limits() {
    return limits;
  }

  @Override
  public synchronized List<Delivery> receive(int max) {
    Instant end = clock.instant().plus(LONG_POLL);
    receives.add(max);
    while (true) {
      throwIfFailing(Call.RECEIVE);
      Instant now = clock.instant();
      if (!now.isBefore(end)) {
        return List.of();
      }
      List<Delivery> deliveries = take(max, now);
      if (!deliveries.isEmpty() || !pollsWait) {
        return deliveries;
      }
      try {
        wait();
      } catch (InterruptedException e) {
        throw new IllegalStateException("a receive was interrupted", e);
      }
    }
  }

  /** A group gives out nothing while one of its messages is hidden. */
  private List<Delivery> take(int max, Instant now) {
    Set<String> busyGroups = new HashSet<>();
    for (Entry entry : entries) {
      if (entry.group != null && entry.visibleAt.isAfter(now)) {
        busyGroups.add(entry.group);
      }
    }
    List<Delivery> deliveries = new ArrayList<>();
    for (Entry entry : entries) {
      if (deliveries.size() < max
          && !entry.visibleAt.isAfter(now)
          && !busyGroups.contains(entry.group)) {
        entry.visibleAt = now.plus(limits.lease());
        entry.receives++;
        delivered.add(entry.handle());
        Message message = entry.message.toBuilder().receiveCount(entry.receives).build();
        deliveries.add(new Delivery(message.id(), entry.handle(), message));
      }
    }
    return deliveries;
  }

  @Override
  public synchronized List<Result> acknowledge(List<String> handles) {
    clock.watchThisThread();
    acknowledgements.add(handles);
    throwIfFailing(Call.ACKNOWLEDGE);
    return handles.stream().map(one -> settle(Call.ACKNOWLEDGE, one, entries::remove)).toList();
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    return hide(Call.EXTEND, holds, extensions);
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    return hide(Call.RELEASE, holds, releases);
  }

  private synchronized List<Result> hide(Call call, List<Hold> holds, List<List<Hold>> record) {
    Instant now = clock.instant();
    record.add(holds);
    throwIfFailing(call);
    return holds.stream()
        .map(hold -> settle(call, hold.handle(), e -> e.visibleAt = now.plus(hold.duration())))
        .toList();
  }

  private Result settle(Call call, String handle, Consumer<Entry> change) {
    if (failingOnce.remove(handle, call)) {
      return Result.TRY_AGAIN;
    }
    Entry entry = entries.stream().filter(e -> e.handle().equals(handle)).findAny().orElse(null);
    if (entry == null) {
      return Result.STALE;
    }
    change.accept(entry);
    wakePolls();
    return Result.DONE;
  }

  @Override
  public void redrive(List<Publisher.Outgoing> tickets) {
    throw new UnsupportedOperationException("the loop never redrives");
  }

  @Override
  public synchronized Depth depth() {
    Instant now = clock.instant();
    long hidden = entries.stream().filter(entry -> entry.visibleAt.isAfter(now)).count();
    return new Depth(entries.size() - hidden, hidden);
  }

  private void throwIfFailing(Call call) {
    if (outages.containsKey(call)) {
      throw new Outage(outages.get(call));
    }
  }

  private synchronized void wakePolls() {
    notifyAll();
  }
}
