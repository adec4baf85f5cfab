package dev.mailroom.redis.internal;

import static dev.mailroom.redis.internal.StreamEntries.text;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.ChannelStart;
import dev.mailroom.Outage;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Source.Delivery;
import dev.mailroom.spi.Source.Depth;
import dev.mailroom.spi.Source.Hold;
import dev.mailroom.spi.Source.Result;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.params.XReadGroupParams;

/** Receives and holds the entries of one stream for one consumer group. */
final class GroupReader {
  private static final byte[] UNREAD = {'>'};

  final StreamSettings config;
  final ConsumerGroup group;
  final StreamEntries entries;
  private final PendingSweep sweep;
  private final BlockingRead blockingRead = new BlockingRead();
  private volatile boolean verified;

  GroupReader(RedisServer server, StreamSettings config, String topic, String group) {
    this.config = config;
    this.group = new ConsumerGroup(server, config.stream(), group);
    this.entries = new StreamEntries(topic, Map.of(Source.CHANNEL, group));
    this.sweep = new PendingSweep(this.group, config, entries);
  }

  /** A new group starts before the first entry. */
  void verify() {
    checkVersion();
    group.create(ChannelStart.BEGINNING);
    verified = true;
  }

  void checkVersion() {
    String script = "return redis.REDIS_VERSION";
    if (!call(jedis -> jedis.eval(script, List.of(config.stream()), List.of()) != null)) {
      throw new Outage("Mailroom needs Redis 7 or later");
    }
  }

  List<Delivery> receive(int max) {
    if (!verified) {
      verify();
    }
    try {
      return take(max);
    } catch (Outage e) {
      // Redis may have lost the group, or someone deleted it.
      verified = false;
      blockingRead.reconnect();
      throw e;
    }
  }

  private List<Delivery> take(int max) {
    List<Delivery> deliveries = sweep.reclaim(max);
    if (deliveries.isEmpty()) {
      deliveries = read(max);
    }
    if (!deliveries.isEmpty()) {
      return deliveries;
    }
    Supplier<String> lastId = () -> text(counts().get(2));
    boolean grew =
        call(jedis -> blockingRead.await(jedis, config.stream(), lastId, config.waitTime()));
    return grew ? read(max) : deliveries;
  }

  /** Parses the raw reply, because Jedis would otherwise build a map for each entry. */
  @SuppressWarnings("unchecked") // The generic array of streams.
  private List<Delivery> read(int max) {
    byte[] name = group.name().getBytes(UTF_8);
    byte[] consumer = config.name().getBytes(UTF_8);
    XReadGroupParams count = XReadGroupParams.xReadGroupParams().count(max);
    Map.Entry<byte[], byte[]> unread = Map.entry(config.stream().getBytes(UTF_8), UNREAD);
    List<Object> streams = call(jedis -> jedis.xreadGroup(name, consumer, count, unread));
    if (streams == null || streams.isEmpty()) {
      return List.of();
    }
    // The stream's key and its entries are a pair in RESP3, and a list of two in RESP2.
    Object first = streams.get(0);
    Object found =
        first instanceof Map.Entry<?, ?> pair ? pair.getValue() : ((List<?>) first).get(1);
    List<Delivery> deliveries = new ArrayList<>();
    for (Object entry : (List<?>) found) {
      List<?> parts = (List<?>) entry;
      deliveries.add(entries.toDelivery(text(parts.get(0)), 1, (List<?>) parts.get(1)));
    }
    return deliveries;
  }

  List<Result> extend(List<Hold> holds) {
    long lease = config.visibilityTimeout().toMillis();
    List<Object> arguments =
        new ArrayList<>(List.of(config.name(), lease, Instant.now().toEpochMilli()));
    for (Hold hold : holds) {
      arguments.add(StreamEntries.id(hold.handle()));
      arguments.add(StreamEntries.deliveries(hold.handle()));
      arguments.add(hold.duration().toMillis());
    }
    List<?> held = (List<?>) group.run(LuaScripts.HOLD, arguments);
    return held.stream().map(count -> count.equals(1L) ? Result.DONE : Result.STALE).toList();
  }

  List<Result> release(List<Hold> holds) {
    List<Result> results = extend(holds);
    sweep.sweepSoon();
    return results;
  }

  /** Returns whether the entry is gone from the stream, and this was its last delivery. */
  boolean wasTrimmed(String handle) {
    List<String> arguments = List.of(StreamEntries.id(handle), StreamEntries.deliveries(handle));
    return group.run(LuaScripts.TRIMMED, arguments).equals(1L);
  }

  /** Adds an entry that this consumer holds from the start, and returns its handle. */
  String addHeld(List<byte[]> fields) {
    group.create(ChannelStart.BEGINNING);
    List<Object> arguments =
        new ArrayList<>(List.of(config.name(), config.visibilityTimeout().toMillis()));
    arguments.addAll(fields);
    return text(group.run(LuaScripts.ADD_HELD, arguments)) + ":1";
  }

  Depth depth() {
    List<?> counts = counts();
    return new Depth((Long) counts.get(0), (Long) counts.get(1));
  }

  private List<?> counts() {
    return (List<?>) group.run(LuaScripts.DEPTH, List.of());
  }

  private <T> T call(Function<UnifiedJedis, T> request) {
    return group.server().call(config.stream(), request);
  }

  void close() {
    blockingRead.close();
  }
}
