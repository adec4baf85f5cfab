package dev.mailroom.outbox.internal;

import dev.mailroom.JsonCodec;
import dev.mailroom.Metrics;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.Relay;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.Tracer;
import dev.mailroom.store.Store;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.spi.InboxStore;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The {@link Outbox} of a store. It joins the registry of topics and the relays. */
public record StoreOutbox(Relays relays) implements Outbox {
  /** The worker name of an outbox record in {@code failed} and in the metrics. */
  public static final String WORKER = "(outbox)";

  private static final Duration FLUSH_TIME = Duration.ofMinutes(1);

  public StoreOutbox(OutboxLog log, NameRegistry names, InboxStore store) {
    this(new Relays(log, new TopicRegistry(log, names), store));
  }

  /** Returns the store's outbox, which {@code StoreParts} has created. */
  public static StoreOutbox of(Store store) {
    if (store.outbox() instanceof StoreOutbox outbox) {
      return outbox;
    }
    throw new IllegalArgumentException("a store's outbox() must come from StoreParts.outbox");
  }

  public OutboxLog log() {
    return relays.log;
  }

  public TopicRegistry topics() {
    return relays.topics;
  }

  /** Wakes the relays. Call it after committing records other than through an inbox. */
  public void committed(List<OutboxRecord> records, Attempt attempt) {
    relays.committed(records, attempt);
  }

  @Override
  public StoreOutbox addTopic(String name, Publisher publisher) {
    relays.topics.add(name, publisher);
    relays.listeners.forEach(listener -> listener.accept(name));
    return this;
  }

  @Override
  public StoreOutbox addCollectionTopic(String name, String collection) {
    relays.topics.addCollection(name, collection);
    return this;
  }

  @Override
  public StoreOutbox reportTo(Metrics metrics) {
    relays.metrics = metrics;
    return this;
  }

  @Override
  public StoreOutbox traceWith(Tracer tracer) {
    relays.tracer = tracer;
    return this;
  }

  @Override
  public StoreOutbox useJson(JsonCodec codec) {
    relays.codec = codec;
    return this;
  }

  @Override
  public StoreOutbox useClock(InstantSource clock) {
    relays.clock = clock;
    return this;
  }

  @Override
  public Relay startRelay() {
    return new BackgroundRelay(relays, SteadyClock.INSTANCE);
  }

  @Override
  public Duration sweep(Duration time) {
    return new OneShotRelay(relays, time, true).sweep();
  }

  @Override
  public void flush() {
    Instant deadline = Instant.now().plus(FLUSH_TIME);
    if (new TimerRelay(relays).fireAll(FLUSH_TIME).isPresent()) {
      throw new Outage("a timer is due and cannot fire; the log says why");
    }
    for (String name : topics().storedNames()) {
      List<OutboxRecord> page = log().pending(name, Set.of());
      while (!page.isEmpty()) {
        send(page, deadline);
        page = log().pending(name, Set.of());
      }
    }
  }

  private void send(List<OutboxRecord> page, Instant deadline) {
    Map<String, Long> lanes =
        page.stream()
            .collect(Collectors.toMap(OutboxRecord::lane, OutboxRecord::sequence, Math::max));
    Set<String> stuck = relays.forward(lanes, Duration.between(Instant.now(), deadline)).keySet();
    List<OutboxRecord> unsent = stuck.isEmpty() ? List.of() : log().pendingIn(stuck);
    if (!unsent.isEmpty()) {
      String problem = log().problemOf(unsent.get(0)).orElse("the time ran out");
      throw new Outage(unsent.get(0) + " was not sent: " + problem);
    }
  }

  @Override
  public boolean isEmpty() {
    // Timers are read first, because firing turns one into a record.
    return !new TimerRelay(relays).hasDue()
        && topics().storedNames().stream()
            .allMatch(name -> log().pending(name, Set.of()).isEmpty());
  }
}
