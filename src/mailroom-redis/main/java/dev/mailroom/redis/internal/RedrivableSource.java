package dev.mailroom.redis.internal;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.spi.ChannelAdmin;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Reads a group's main stream and a ticket stream that only this group reads. An entry added to the
 * main stream would reach every group, so redrives go to the ticket stream. So does the copy of an
 * entry that was trimmed while this consumer held it.
 */
final class RedrivableSource implements Source {
  private static final String PREFIX = "ticket ";
  private static final long TICKET_POLL_MILLIS = 1000;
  private static final long FORGET_MILLIS = 600_000;

  private final StreamSource main;
  private final StreamSource tickets;
  private final Origin origin;
  private final Runnable verifyKeys;
  private volatile long nextTicketPoll = Long.MIN_VALUE;

  /** The copies of trimmed entries, by the handles that the loop still uses for the originals. */
  private final Map<String, Copy> copies = new ConcurrentHashMap<>();

  private record Copy(String handle, long heldUntil) {}

  RedrivableSource(StreamSource main, StreamSource tickets, Origin origin, Runnable verifyKeys) {
    this.verifyKeys = verifyKeys;
    this.origin = origin;
    this.main = main;
    this.tickets = tickets;
  }

  @Override
  public String name() {
    return main.name();
  }

  @Override
  public SourceLimits limits() {
    return main.limits();
  }

  @Override
  public Optional<Origin> origin() {
    return Optional.of(origin);
  }

  @Override
  public Optional<ChannelAdmin> channelAdmin() {
    return Optional.of(main.group);
  }

  @Override
  public void verify() {
    main.verify();
    verifyKeys.run();
  }

  @Override
  public List<Delivery> receive(int max) {
    long now = SteadyClock.INSTANCE.millis();
    if (now >= nextTicketPoll) {
      // The loop does not report a lease that it lets expire, so old copies are dropped here.
      copies.values().removeIf(copy -> copy.heldUntil < now - FORGET_MILLIS);
      nextTicketPoll = now + TICKET_POLL_MILLIS;
      List<Delivery> redriven = tickets.exists() ? tickets.receive(max) : List.of();
      if (!redriven.isEmpty()) {
        nextTicketPoll = now;
        return redriven.stream()
            .map(one -> new Delivery(PREFIX + one.sourceId(), PREFIX + one.handle(), one.message()))
            .toList();
      }
    }
    return main.receive(max);
  }

  @Override
  public List<Result> acknowledge(List<String> handles) {
    List<Result> results =
        split(
            handles.stream().map(this::current).toList(),
            handle -> handle,
            (handle, bare) -> bare,
            Source::acknowledge);
    handles.forEach(copies::remove);
    return results;
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    return hold(holds, Source::extend);
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    return hold(holds, Source::release);
  }

  /** An entry that turns out to be trimmed is copied, and the copy is held in its place. */
  private List<Result> hold(
      List<Hold> holds, BiFunction<Source, List<Hold>, List<Result>> request) {
    List<Hold> current =
        holds.stream().map(hold -> withHandle(hold, current(hold.handle()))).toList();
    List<Result> results =
        new ArrayList<>(split(current, Hold::handle, RedrivableSource::withHandle, request));
    for (int i = 0; i < holds.size(); i++) {
      Hold hold = holds.get(i);
      Message message = hold.message();
      long until = SteadyClock.INSTANCE.millis() + hold.duration().toMillis();
      if (current.get(i).handle().startsWith(PREFIX)) {
        copies.computeIfPresent(hold.handle(), (same, copy) -> new Copy(copy.handle, until));
      } else if (results.get(i) == Result.STALE
          && message != null
          && main.wasTrimmed(hold.handle())) {
        String copy =
            tickets.addHeld(StreamEntries.copyOf(StreamEntries.id(hold.handle()), message));
        copies.put(hold.handle(), new Copy(PREFIX + copy, until));
        main.acknowledge(List.of(hold.handle()));
        results.set(i, request.apply(tickets, List.of(withHandle(hold, copy))).get(0));
      }
    }
    return results;
  }

  private String current(String handle) {
    Copy copy = copies.get(handle);
    return copy == null ? handle : copy.handle;
  }

  private static Hold withHandle(Hold hold, String handle) {
    return new Hold(handle, hold.duration());
  }

  /** Sends each entry to the stream that its handle belongs to, and merges the results in order. */
  private <T> List<Result> split(
      List<T> entries,
      Function<T, String> handle,
      BiFunction<T, String, T> withHandle,
      BiFunction<Source, List<T>, List<Result>> request) {
    Predicate<T> isTicket = entry -> handle.apply(entry).startsWith(PREFIX);
    List<T> marked =
        entries.stream()
            .filter(isTicket)
            .map(entry -> withHandle.apply(entry, handle.apply(entry).substring(PREFIX.length())))
            .toList();
    if (marked.isEmpty()) {
      return request.apply(main, entries);
    }
    List<T> plain = entries.stream().filter(isTicket.negate()).toList();
    Iterator<Result> ofTickets = request.apply(tickets, marked).iterator();
    Iterator<Result> ofMain =
        (plain.isEmpty() ? List.<Result>of() : request.apply(main, plain)).iterator();
    return entries.stream()
        .map(entry -> isTicket.test(entry) ? ofTickets.next() : ofMain.next())
        .toList();
  }

  @Override
  public void redrive(List<Publisher.Outgoing> messages) {
    tickets.redrive(messages);
  }

  @Override
  public Depth depth() {
    Depth first = main.depth();
    Depth second = tickets.depth();
    return new Depth(first.waiting() + second.waiting(), first.inFlight() + second.inFlight());
  }

  @Override
  public void close() {
    main.close();
    tickets.close();
  }
}
