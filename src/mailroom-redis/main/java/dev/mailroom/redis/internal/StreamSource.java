package dev.mailroom.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.ChannelStart;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.redis.StreamConfig;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Source;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.params.XReadGroupParams;

/** A consumer group of a stream as a source. */
final class StreamSource implements Source {
  private static final int BATCH = 200;
  private static final byte[] UNREAD = {'>'};

  private final RedisServer server;
  private final StreamConfig config;
  private final String topic;
  private final String group;
  private final byte[] streamBytes;
  private final byte[] groupBytes;
  private final StreamEntries entries;
  private final PendingSweep sweep;
  private final BlockingRead waiter = new BlockingRead();

  private volatile boolean verified;

  StreamSource(RedisServer server, StreamConfig config, String topic, String group) {
    this.server = server;
    this.config = config;
    this.topic = topic;
    this.group = group;
    this.streamBytes = config.stream().getBytes(UTF_8);
    this.groupBytes = group.getBytes(UTF_8);
    this.entries = new StreamEntries(topic, Map.of(CHANNEL, group));
    this.sweep = new PendingSweep(server, config, entries, group);
  }

  @Override
  public String name() {
    return topic;
  }

  @Override
  public SourceLimits limits() {
    return SourceLimits.of(BATCH, 4, config.visibilityTimeout());
  }

  /** A new group starts before the first entry. */
  @Override
  public void verify() {
    checkVersion();
    group().create(ChannelStart.BEGINNING);
    verified = true;
  }

  void checkVersion() {
    if (!call(
        jedis ->
            jedis.eval("return redis.REDIS_VERSION", List.of(config.stream()), List.of())
                != null)) {
      throw new Outage("Mailroom needs Redis 7 or later");
    }
  }

  ConsumerGroup group() {
    return new ConsumerGroup(server, config.stream(), group);
  }

  @Override
  public List<Delivery> receive(int max) {
    if (!verified) {
      verify();
    }
    try {
      return take(max);
    } catch (Outage e) {
      // Redis may have lost the group, or someone deleted it.
      verified = false;
      waiter.reconnect();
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
            && call(
                jedis ->
                    waiter.await(
                        jedis, config.stream(), () -> (String) counts().get(2), config.waitTime()));
    return grew ? read(max) : deliveries;
  }

  /** It reads the reply as it comes, since Jedis would first build a map of each entry. */
  @SuppressWarnings("unchecked") // The generic array of streams.
  private List<Delivery> read(int max) {
    List<Object> streams =
        call(
            jedis ->
                Objects.requireNonNullElse(
                    jedis.xreadGroup(
                        groupBytes,
                        config.name().getBytes(UTF_8),
                        XReadGroupParams.xReadGroupParams().count(max),
                        Map.entry(streamBytes, UNREAD)),
                    List.of()));
    if (streams.isEmpty()) {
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
    call(jedis -> jedis.xack(streamBytes, groupBytes, ids));
    return Collections.nCopies(handles.size(), Result.DONE);
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                group,
                config.name(),
                "" + config.visibilityTimeout().toMillis(),
                "" + Instant.now().toEpochMilli()));
    for (Hold hold : holds) {
      arguments.addAll(
          List.of(
              StreamEntries.id(hold.handle()),
              StreamEntries.deliveries(hold.handle()),
              "" + hold.duration().toMillis()));
    }
    List<?> held =
        (List<?>) call(jedis -> jedis.eval(LuaScripts.HOLD, List.of(config.stream()), arguments));
    return held.stream().map(count -> count.equals(1L) ? Result.DONE : Result.STALE).toList();
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    List<Result> results = extend(holds);
    sweep.hurry();
    return results;
  }

  /** Whether the stream has lost an entry whose last delivery was this one. */
  boolean wasTrimmed(String handle) {
    List<String> arguments =
        List.of(group, StreamEntries.id(handle), StreamEntries.deliveries(handle));
    return call(jedis -> jedis.eval(LuaScripts.TRIMMED, List.of(config.stream()), arguments))
        .equals(1L);
  }

  /** Adds an entry that this consumer holds from the start, and gives its handle. */
  String addHeld(List<byte[]> fields) {
    group().create(ChannelStart.BEGINNING);
    List<byte[]> arguments =
        new ArrayList<>(
            List.of(
                groupBytes,
                config.name().getBytes(UTF_8),
                ("" + config.visibilityTimeout().toMillis()).getBytes(UTF_8)));
    arguments.addAll(fields);
    return StreamEntries.text(
            call(
                jedis ->
                    jedis.eval(
                        LuaScripts.ADD_HELD.getBytes(UTF_8), List.of(streamBytes), arguments)))
        + ":1";
  }

  @Override
  public void redrive(List<Publisher.Outgoing> tickets) {
    new StreamPublisher(server, new Address("stream", config.stream(), null, null))
        .publish(tickets)
        .orThrow();
  }

  boolean exists() {
    return call(jedis -> jedis.exists(config.stream()));
  }

  @Override
  public Depth depth() {
    List<?> counts = counts();
    return new Depth((Long) counts.get(0), (Long) counts.get(1));
  }

  private List<?> counts() {
    return (List<?>)
        call(jedis -> jedis.eval(LuaScripts.DEPTH, List.of(config.stream()), List.of(group)));
  }

  private <T> T call(Function<UnifiedJedis, T> request) {
    return server.call(config.stream(), request);
  }

  @Override
  public void close() {
    waiter.close();
  }
}
