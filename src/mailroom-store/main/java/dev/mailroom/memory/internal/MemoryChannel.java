package dev.mailroom.memory.internal;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.spi.Source;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** One channel's queue in a {@link MemoryTopic}. */
public final class MemoryChannel implements Source {
  private static final class Entry {
    final Message message;
    Instant visibleAt = Instant.MIN;
    int receives;

    Entry(Message message) {
      this.message = message;
    }
  }

  private final String topic;
  private final InstantSource clock;
  private final Duration lease;
  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private long added;

  public MemoryChannel(String topic, InstantSource clock, Duration lease, List<Message> earlier) {
    this.topic = topic;
    this.clock = clock;
    this.lease = lease;
    earlier.forEach(this::add);
  }

  public synchronized void add(Message message) {
    entries.put(String.valueOf(added++), new Entry(message));
  }

  @Override
  public String name() {
    return topic;
  }

  @Override
  public SourceLimits limits() {
    return SourceLimits.of(100, 1, lease);
  }

  @Override
  public synchronized List<Delivery> receive(int max) {
    Instant now = clock.instant();
    List<Delivery> deliveries = new ArrayList<>();
    for (Map.Entry<String, Entry> one : entries.entrySet()) {
      Entry entry = one.getValue();
      if (deliveries.size() == max) {
        break;
      }
      if (!entry.visibleAt.isAfter(now)) {
        entry.visibleAt = now.plus(lease);
        entry.receives++;
        Message message =
            entry.message.toBuilder().topic(topic).receiveCount(entry.receives).build();
        deliveries.add(new Delivery(one.getKey(), one.getKey() + ":" + entry.receives, message));
      }
    }
    return deliveries;
  }

  @Override
  public List<Result> acknowledge(List<String> handles) {
    return handles.stream()
        .map(handle -> settle(handle, (id, entry) -> entries.remove(id)))
        .toList();
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    return holds.stream().map(this::extend).toList();
  }

  private Result extend(Hold hold) {
    return settle(
        hold.handle(), (id, entry) -> entry.visibleAt = clock.instant().plus(hold.duration()));
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    return extend(holds);
  }

  @Override
  public void redrive(List<Publisher.Outgoing> tickets) {
    tickets.forEach(
        one ->
            add(Message.builder(topic, one.id(), one.body()).attributes(one.attributes()).build()));
  }

  @Override
  public synchronized Depth depth() {
    Instant now = clock.instant();
    long hidden = entries.values().stream().filter(entry -> entry.visibleAt.isAfter(now)).count();
    return new Depth(entries.size() - hidden, hidden);
  }

  private synchronized Result settle(String handle, BiConsumer<String, Entry> how) {
    String id = handle.substring(0, handle.indexOf(':'));
    Entry entry = entries.get(id);
    if (entry == null || !handle.equals(id + ":" + entry.receives)) {
      return Result.STALE;
    }
    how.accept(id, entry);
    return Result.DONE;
  }
}
