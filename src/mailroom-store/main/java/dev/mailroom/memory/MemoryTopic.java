package dev.mailroom.memory;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.memory.internal.MemoryChannel;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import java.math.BigInteger;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A topic in memory, for tests and local runs. It keeps all that was published, so a new channel
 * starts with the backlog.
 */
public final class MemoryTopic implements Transport, Publisher {
  private static final Duration LEASE = Duration.ofSeconds(30);

  private final InstantSource clock;
  private final Duration lease;
  private final List<Message> published = new ArrayList<>();
  private final Map<String, MemoryChannel> channels = new HashMap<>();

  public MemoryTopic() {
    this(InstantSource.system());
  }

  /** Give the loop the same clock, or the two disagree on when a lease ends. */
  public MemoryTopic(InstantSource clock) {
    this(clock, LEASE);
  }

  /** The clock dates messages and ends leases. */
  public MemoryTopic(InstantSource clock, Duration lease) {
    this.clock = clock;
    this.lease = lease;
  }

  /** Publishes these bodies. */
  public void send(String... bodies) {
    publish(
        Stream.of(bodies)
            .map(body -> new Outgoing(UUID.randomUUID().toString(), null, body))
            .toList());
  }

  /** Every body that was published, in order. */
  public synchronized List<String> bodies() {
    return published.stream().map(Message::body).toList();
  }

  @Override
  public Publisher publisher() {
    return this;
  }

  @Override
  public synchronized Source source(String topic, String channel) {
    return channels.computeIfAbsent(
        channel,
        unused -> {
          MemoryChannel made = new MemoryChannel(topic, clock, lease);
          published.forEach(made::add);
          return made;
        });
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    return Optional.empty();
  }

  @Override
  public synchronized Receipt publish(List<Outgoing> messages) {
    for (Outgoing outgoing : messages) {
      Message message =
          Message.builder("", outgoing.id(), outgoing.body())
              .attributes(outgoing.attributes())
              .sentAt(clock.instant())
              .position(new Message.Position(null, BigInteger.valueOf(published.size())))
              .build();
      published.add(message);
      channels.values().forEach(channel -> channel.add(message));
    }
    return new Receipt(messages, null);
  }
}
