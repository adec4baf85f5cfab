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
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import java.util.Map;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.UnifiedJedis;

/**
 * Publishes to and consumes the streams of one Redis or Valkey server or cluster, version 7 or
 * later. It is thread-safe.
 *
 * <pre>{@code
 * RedisStreams streams = RedisStreams.open("redis://localhost:6379");
 * streams.publishToStream("bills:stream", bill);
 * streams.consumer("mail", iterator, StreamConfig.forStream("bills:stream").build()).start();
 * }</pre>
 */
public final class RedisStreams implements AutoCloseable {
  /** The stream that {@link #publishNotification} adds to. */
  public static final String NOTIFY_STREAM = streamName("notify");

  private final RedisServer server;

  private RedisStreams(RedisServer server) {
    this.server = server;
  }

  /** Uses a {@code RedisClient} or {@code RedisClusterClient}, which {@link #close} leaves open. */
  public static RedisStreams on(UnifiedJedis client) {
    return new RedisStreams(new RedisServer(null, client));
  }

  /** Creates a client, which connects on first use. The URL may name any node of a cluster. */
  public static RedisStreams open(String url) {
    RedisUrl parsed = new RedisUrl(url);
    return new RedisStreams(new RedisServer(parsed, parsed.newClient()));
  }

  /** Returns the usual key of a service's stream, such as "orders:stream" for "orders". */
  public static String streamName(String name) {
    return name + ":stream";
  }

  /**
   * Adds a value as JSON, and returns whether that worked. It logs a failure, never throws, and
   * waits for no replica. Send what must not be lost through an outbox and {@link #publisher}.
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

  /** Returns a publisher for an outbox. If Redis has replicas, it waits until one has the entry. */
  public Publisher publisher(String stream) {
    return new StreamPublisher(server, stream);
  }

  /** Returns a loop that runs an iterator on a consumer group's entries. The caller starts it. */
  public ConsumerLoop consumer(String group, MessageIterator iterator, StreamConfig config) {
    Source source = topic(config).source(config.settings.stream(), group);
    return new ConsumerLoop(source, iterator, config.settings.loop());
  }

  /** Returns a stream as a topic for a {@code Topology}. Its channels are consumer groups. */
  public Transport topic(StreamConfig config) {
    return new StreamTransport(server, config.settings);
  }

  @Override
  public void close() {
    server.close();
  }
}
