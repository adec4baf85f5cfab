package dev.mailroom.outbox.spi;

import dev.mailroom.Metrics;
import dev.mailroom.Publisher;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.Relay;
import dev.mailroom.outbox.internal.BackgroundRelay;
import dev.mailroom.outbox.internal.Relays;
import dev.mailroom.outbox.internal.TopicRegistry;
import dev.mailroom.spi.Attempt;
import dev.mailroom.store.spi.NameRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** The {@link Outbox} of a store. A store creates one over its {@link OutboxLog} and keeps it. */
public final class StoreOutbox implements Outbox {
  /** The worker name of an outbox record in {@code failed} and in the metrics. */
  public static final String WORKER = "(outbox)";

  private final OutboxLog log;
  private final TopicRegistry topics;
  private final Relays relays;

  /** {@code failed} must durably store a record that was refused for good, with the reason. */
  public StoreOutbox(OutboxLog log, NameRegistry names, BiConsumer<OutboxRecord, String> failed) {
    this.log = log;
    this.topics = new TopicRegistry(log, names);
    this.relays = new Relays(log, topics, failed);
  }

  public OutboxLog log() {
    return log;
  }

  public TopicRegistry topics() {
    return topics;
  }

  public Relays relays() {
    return relays;
  }

  /** Wakes the relays. Call it after committing records other than through an inbox. */
  public void committed(List<OutboxRecord> records, Attempt attempt) {
    relays.committed(records, attempt);
  }

  @Override
  public StoreOutbox addTopic(String name, Publisher publisher) {
    topics.add(name, publisher);
    relays.listeners.forEach(listener -> listener.accept(name));
    return this;
  }

  @Override
  public StoreOutbox addCollectionTopic(String name, String collection) {
    topics.addCollection(name, collection);
    return this;
  }

  @Override
  public StoreOutbox reportTo(Metrics metrics) {
    relays.metrics = metrics;
    return this;
  }

  @Override
  public Relay startRelay() {
    return new BackgroundRelay(relays, SteadyClock.INSTANCE);
  }

  @Override
  public Duration sweep(Duration time) {
    return relays.sweep(time);
  }

  @Override
  public boolean isEmpty() {
    return topics.storedNames().stream().allMatch(name -> log.pending(name, Set.of()).isEmpty());
  }
}
