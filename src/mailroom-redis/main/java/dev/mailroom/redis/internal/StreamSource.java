package dev.mailroom.redis.internal;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.spi.ChannelAdmin;
import dev.mailroom.spi.History;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/**
 * Reads a group's main stream and a ticket stream that only this group reads. An entry added to the
 * main stream would reach every group, so redrives go to the ticket stream. So does the copy of an
 * entry that was trimmed while this consumer held it.
 */
final class StreamSource implements Source {
  private static final String PREFIX = "ticket ";
  private static final int BATCH = 200;
  private static final long TICKET_POLL_MILLIS = 1000;
  private static final long FORGET_MILLIS = 600_000;

  private final GroupReader main;
  private final GroupReader tickets;
  private final Runnable verifyKeys;
  private volatile long nextTicketPoll = Long.MIN_VALUE;

  /** The copies of trimmed entries, by the handles that the loop still uses for the originals. */
  private final Map<String, Copy> copies = new ConcurrentHashMap<>();

  private record Copy(String handle, long heldUntil) {}

  StreamSource(GroupReader main, GroupReader tickets, Runnable verifyKeys) {
    this.main = main;
    this.tickets = tickets;
    this.verifyKeys = verifyKeys;
  }

  @Override
  public String name() {
    return main.entries.topic();
  }

  @Override
  public SourceLimits limits() {
    return SourceLimits.of(BATCH, 4, main.config.visibilityTimeout());
  }

  @Override
  public Optional<Origin> origin() {
    ConsumerGroup group = main.group;
    return Optional.of(new Origin(group.server().address(group.stream()), group.name()));
  }

  @Override
  public Optional<ChannelAdmin> channelAdmin() {
    return Optional.of(main.group);
  }

  @Override
  public Optional<History> history() {
    return Optional.of(new StreamHistory(main.group, main.entries));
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
      List<Delivery> redriven = tickets.group.streamExists() ? tickets.receive(max) : List.of();
      if (!redriven.isEmpty()) {
        nextTicketPoll = now;
        return redriven.stream()
            .map(one -> new Delivery(PREFIX + one.sourceId(), PREFIX + one.handle(), one.message()))
            .toList();
      }
    }
    return main.receive(max);
  }

  /** The work is done, so this succeeds even if another consumer has reclaimed the entry. */
  @Override
  public List<Result> acknowledge(List<String> handles) {
    List<String> ticketIds = new ArrayList<>();
    List<String> mainIds = new ArrayList<>();
    for (String handle : handles.stream().map(this::current).toList()) {
      (handle.startsWith(PREFIX) ? ticketIds : mainIds).add(StreamEntries.id(bare(handle)));
    }
    tickets.group.acknowledge(ticketIds);
    main.group.acknowledge(mainIds);
    handles.forEach(copies::remove);
    return Collections.nCopies(handles.size(), Result.DONE);
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    return hold(holds, GroupReader::extend);
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    return hold(holds, GroupReader::release);
  }

  /** An entry that turns out to be trimmed is copied, and the copy is held in its place. */
  private List<Result> hold(
      List<Hold> holds, BiFunction<GroupReader, List<Hold>, List<Result>> request) {
    List<Hold> current =
        holds.stream().map(hold -> new Hold(current(hold.handle()), hold.duration())).toList();
    List<Result> results = new ArrayList<>(split(current, request));
    for (int i = 0; i < holds.size(); i++) {
      Hold hold = holds.get(i);
      Message message = hold.message();
      long until = SteadyClock.INSTANCE.millis() + hold.duration().toMillis();
      if (current.get(i).handle().startsWith(PREFIX)) {
        copies.computeIfPresent(hold.handle(), (same, copy) -> new Copy(copy.handle, until));
      } else if (results.get(i) == Result.STALE
          && message != null
          && main.wasTrimmed(hold.handle())) {
        String id = StreamEntries.id(hold.handle());
        String copy = tickets.addHeld(StreamEntries.copyOf(id, message));
        copies.put(hold.handle(), new Copy(PREFIX + copy, until));
        main.group.acknowledge(List.of(id));
        results.set(i, request.apply(tickets, List.of(new Hold(copy, hold.duration()))).get(0));
      }
    }
    return results;
  }

  private String current(String handle) {
    Copy copy = copies.get(handle);
    return copy == null ? handle : copy.handle;
  }

  private static String bare(String handle) {
    return handle.startsWith(PREFIX) ? handle.substring(PREFIX.length()) : handle;
  }

  /** Sends each hold to the stream that its handle belongs to, and merges the results in order. */
  private List<Result> split(
      List<Hold> holds, BiFunction<GroupReader, List<Hold>, List<Result>> request) {
    Predicate<Hold> isTicket = hold -> hold.handle().startsWith(PREFIX);
    List<Hold> marked =
        holds.stream()
            .filter(isTicket)
            .map(hold -> new Hold(bare(hold.handle()), hold.duration()))
            .toList();
    if (marked.isEmpty()) {
      return request.apply(main, holds);
    }
    List<Hold> plain = holds.stream().filter(isTicket.negate()).toList();
    Iterator<Result> ofTickets = request.apply(tickets, marked).iterator();
    Iterator<Result> ofMain =
        (plain.isEmpty() ? List.<Result>of() : request.apply(main, plain)).iterator();
    return holds.stream().map(one -> (isTicket.test(one) ? ofTickets : ofMain).next()).toList();
  }

  @Override
  public void redrive(List<Publisher.Outgoing> messages) {
    new StreamPublisher(tickets.group.server(), tickets.group.stream()).publish(messages).orThrow();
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
