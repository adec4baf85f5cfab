package dev.mailroom.redis;

import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.Text;
import dev.mailroom.redis.internal.RedisServer;
import dev.mailroom.redis.internal.RedisUrl;
import dev.mailroom.redis.internal.StreamPublisher;
import dev.mailroom.redis.internal.StreamTransport;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.UnifiedJedis;

/**
 * The streams of one Redis or Valkey, version 7 or later, or of one cluster. It is safe across
 * threads.
 */
public final class RedisStreams implements AutoCloseable {
  /** Where notification intents go. */
  public static final String NOTIFY_STREAM = streamName("notify");

  private final RedisServer server;

  /** Its host, port and database, which the caller's own client does not tell. */
  private final @Nullable String place;

  private RedisStreams(RedisServer server, @Nullable String place) {
    this.server = server;
    this.place = place;
  }

  /**
   * On the caller's {@code RedisClient} or {@code RedisClusterClient}, which {@link #close} leaves
   * open.
   */
  public static RedisStreams on(UnifiedJedis client) {
    return new RedisStreams(new RedisServer(client), null);
  }

  /**
   * With a client of its own, which connects when it is first used. Any node of a cluster will do.
   */
  public static RedisStreams open(String url) {
    RedisUrl parsed = new RedisUrl(url);
    return new RedisStreams(new RedisServer(parsed), parsed.address() + "/" + parsed.database());
  }

  /** A URL's host and port, or {@link IllegalArgumentException}. It asks no server. */
  public static String addressOf(String url) {
    return new RedisUrl(url).address().toString();
  }

  /** The stream of a service or subject: "orders" gives "orders:stream". */
  public static String streamName(String name) {
    return name + ":stream";
  }

  /**
   * Adds a value as JSON, and says whether that worked. It logs a failure and never throws, so what
   * must not be lost goes through an outbox instead.
   */
  public boolean publishToStream(String stream, Object value) {
    String problem;
    try {
      Map<String, String> fields = Map.of(StreamPublisher.PAYLOAD, Json.text(Json.mapper(), value));
      server.call(stream, jedis -> jedis.xadd(stream, StreamEntryID.NEW_ENTRY, fields));
      return true;
    } catch (Outage e) {
      problem = Text.firstLine(e);
    } catch (RuntimeException e) {
      problem = "writing the value threw " + e.getClass().getName();
    }
    LogContext.LOG.error(
        "nothing was published to {}: {}", Text.oneLine(String.valueOf(stream)), problem);
    return false;
  }

  /** As {@link #publishToStream}, to {@link #NOTIFY_STREAM}. */
  public boolean publishNotification(Object intent) {
    return publishToStream(NOTIFY_STREAM, intent);
  }

  /**
   * For an outbox. Where Redis has replicas, an entry counts as accepted once one of them has it.
   */
  public Publisher publisher(String stream) {
    return new StreamPublisher(server, address(stream));
  }

  /** A loop that runs an iterator on the entries that a group gets. It has not started. */
  public ConsumerLoop consumer(String group, MessageIterator iterator, StreamConfig config) {
    Source source = topic(config).source(config.settings.stream(), group);
    return new ConsumerLoop(source, iterator, config.settings.loop());
  }

  /** A stream as a topic, whose channels are its consumer groups. */
  public Transport topic(StreamConfig config) {
    return new StreamTransport(server, config.settings, address(config.settings.stream()));
  }

  private Address address(String stream) {
    return new Address("stream", stream, place, null);
  }

  @Override
  public void close() {
    server.close();
  }
}
