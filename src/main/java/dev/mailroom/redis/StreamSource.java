package dev.mailroom.redis;

import static dev.mailroom.redis.RedisErrors.orOutage;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Address;
import dev.mailroom.ChannelStart;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Source;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.params.XReadGroupParams;

/** A consumer group of a stream as a source. */
final class StreamSource implements Source {
  private static final int BATCH = 200;
  private static final byte[] UNREAD = {'>'};

  private final UnifiedJedis client;
  private final StreamConfig config;
  private final String topic;
  private final String group;
  private final byte[] streamBytes;
  private final byte[] groupBytes;
  private final StreamEntries entries;
  private final Sweep sweep;
  private final Waiter waiter;
  private volatile boolean verified;

  StreamSource(UnifiedJedis client, StreamConfig config, String topic, String group) {
    this.client = client;
    this.config = config;
    this.topic = topic;
    this.group = group;
    this.streamBytes = config.stream.getBytes(UTF_8);
    this.groupBytes = group.getBytes(UTF_8);
    this.entries = new StreamEntries(topic, Map.of(CHANNEL, group));
    this.sweep = new Sweep(client, config, entries, group);
    this.waiter = new Waiter(client);
  }

  @Override
  public String name() {
    return topic;
  }

  @Override
  public Terms terms() {
    return Terms.of(BATCH, 4, config.visibilityTimeout);
  }

  /** A new group starts before the first entry. */
  @Override
  public void verify() {
    if (!orOutage(
        config.stream, () -> client.eval("return redis.REDIS_VERSION", config.stream) != null)) {
      throw new Outage("Mailroom needs Redis 7 or later");
    }
    group().create(ChannelStart.BEGINNING);
    verified = true;
  }

  ConsumerGroup group() {
    return new ConsumerGroup(client, config.stream, group);
  }

  @Override
  public List<Delivery> receive(int max) {
    if (!verified) {
      verify();
    }
    try {
      return orOutage(config.stream, () -> take(max));
    } catch (Outage e) {
      // Redis may have lost the group, or someone deleted it.
      verified = false;
      throw e;
    }
  }

  private List<Delivery> take(int max) {
    List<Delivery> deliveries = sweep.reclaim(max);
    if (deliveries.isEmpty()) {
      deliveries = read(max);
    }
    boolean grew =
        deliveries.isEmpty()
            && waiter.await(config.stream, () -> (String) counts().get(2), config.waitTime);
    return grew ? read(max) : deliveries;
  }

  /** It reads the reply as it comes, since Jedis would first build a map of each entry. */
  @SuppressWarnings("unchecked") // The generic array of streams.
  private List<Delivery> read(int max) {
    List<Object> streams =
        client.xreadGroup(
            groupBytes,
            config.name.getBytes(UTF_8),
            XReadGroupParams.xReadGroupParams().count(max),
            Map.entry(streamBytes, UNREAD));
    if (streams == null || streams.isEmpty()) {
      return List.of();
    }
    // The stream's key and its entries are a pair in RESP3, and a list of two in RESP2.
    Object found =
        streams.get(0) instanceof Map.Entry<?, ?> pair
            ? pair.getValue()
            : ((List<?>) streams.get(0)).get(1);
    List<Delivery> deliveries = new ArrayList<>();
    for (Object entry : (List<?>) found) {
      List<?> parts = (List<?>) entry;
      deliveries.add(
          entries.toDelivery(StreamEntries.text(parts.get(0)), 1, (List<?>) parts.get(1)));
    }
    return deliveries;
  }

  /** The work is done, so it counts also if another consumer has reclaimed the entry meanwhile. */
  @Override
  public List<Result> acknowledge(List<String> handles) {
    byte[][] ids =
        handles.stream()
            .map(handle -> StreamEntries.id(handle).getBytes(UTF_8))
            .toArray(byte[][]::new);
    orOutage(config.stream, () -> client.xack(streamBytes, groupBytes, ids));
    return Collections.nCopies(handles.size(), Result.DONE);
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    List<String> arguments =
        new ArrayList<>(List.of(group, config.name, "" + config.visibilityTimeout.toMillis()));
    for (Hold hold : holds) {
      arguments.addAll(
          List.of(
              StreamEntries.id(hold.handle()),
              StreamEntries.deliveries(hold.handle()),
              "" + hold.duration().toMillis()));
    }
    List<?> held =
        (List<?>)
            orOutage(
                config.stream, () -> client.eval(Scripts.HOLD, List.of(config.stream), arguments));
    return held.stream().map(count -> count.equals(1L) ? Result.DONE : Result.STALE).toList();
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    List<Result> results = extend(holds);
    sweep.hurry();
    return results;
  }

  @Override
  public void redrive(List<Publisher.Outgoing> tickets) {
    new StreamPublisher(client, new Address("stream", config.stream, null, null))
        .publish(tickets)
        .orThrow();
  }

  boolean exists() {
    return orOutage(config.stream, () -> client.exists(config.stream));
  }

  @Override
  public Depth depth() {
    List<?> counts = orOutage(config.stream, this::counts);
    return new Depth((Long) counts.get(0), (Long) counts.get(1));
  }

  private List<?> counts() {
    return (List<?>) client.eval(Scripts.DEPTH, List.of(config.stream), List.of(group));
  }

  @Override
  public void close() {
    waiter.close();
  }
}
