package dev.mailroom.redis;

import dev.mailroom.Address;
import dev.mailroom.Json;
import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher;
import dev.mailroom.Transport;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.support.LogContext;
import dev.mailroom.support.Text;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.util.JedisURIHelper;

/** The streams of one Redis, version 7 or later. It is safe across threads. */
public final class RedisStreams implements AutoCloseable {
  /** Where notification intents go. */
  public static final String NOTIFY_STREAM = streamName("notify");

  private static final int TIMEOUT_MILLIS = 10_000;
  private static final int CONNECTIONS = 32;

  private final UnifiedJedis client;
  private final boolean ownsClient;

  /** Its host, port and database, which the caller's own client does not tell. */
  private final @Nullable String server;

  private RedisStreams(UnifiedJedis client, boolean ownsClient, @Nullable String server) {
    this.server = server;
    this.client = client;
    this.ownsClient = ownsClient;
  }

  /** On the caller's client, such as a {@code RedisClient}, which {@link #close} leaves open. */
  public static RedisStreams on(UnifiedJedis client) {
    return new RedisStreams(client, false, null);
  }

  /** With a client of its own, which connects when it is first used. */
  public static RedisStreams open(String url) {
    URI uri = parse(url);
    ConnectionPoolConfig pool = new ConnectionPoolConfig();
    pool.setMaxTotal(CONNECTIONS);
    pool.setMaxIdle(CONNECTIONS);
    pool.setMaxWait(Duration.ofMillis(TIMEOUT_MILLIS));
    pool.setJmxEnabled(false);
    return new RedisStreams(
        RedisClient.builder()
            .hostAndPort(JedisURIHelper.getHostAndPort(uri))
            .clientConfig(
                DefaultJedisClientConfig.builder(uri).resp2().timeoutMillis(TIMEOUT_MILLIS).build())
            .poolConfig(pool)
            .build(),
        true,
        JedisURIHelper.getHostAndPort(uri) + "/" + JedisURIHelper.getDBIndex(uri));
  }

  /** A URL's host and port, or {@link IllegalArgumentException}. It asks no server. */
  public static String addressOf(String url) {
    return JedisURIHelper.getHostAndPort(parse(url)).toString();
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
      Publisher.Outgoing message =
          new Publisher.Outgoing("", null, Json.text(Json.mapper(), value));
      problem = publisher(stream).publish(List.of(message)).problem();
    } catch (RuntimeException e) {
      problem = "writing the value threw " + e.getClass().getName();
    }
    if (problem != null) {
      LogContext.LOG.error(
          "nothing was published to {}: {}", Text.oneLine(String.valueOf(stream)), problem);
    }
    return problem == null;
  }

  /** As {@link #publishToStream}, to {@link #NOTIFY_STREAM}. */
  public boolean publishNotification(Object intent) {
    return publishToStream(NOTIFY_STREAM, intent);
  }

  /** For an outbox. */
  public Publisher publisher(String stream) {
    return new StreamPublisher(client, address(stream));
  }

  /** A loop that runs an iterator on the entries that a group gets. It has not started. */
  public ConsumerLoop consumer(String group, MessageIterator iterator, StreamConfig config) {
    return new ConsumerLoop(topic(config).source(config.stream, group), iterator, config.loop);
  }

  /** A stream as a topic, whose channels are its consumer groups. */
  public Transport topic(StreamConfig config) {
    return new StreamTransport(client, config, address(config.stream));
  }

  private Address address(String stream) {
    return new Address("stream", stream, server, null);
  }

  @Override
  public void close() {
    if (ownsClient) {
      client.close();
    }
  }

  private static URI parse(String url) {
    try {
      URI uri = new URI(url);
      if (uri.getHost() != null && uri.getPort() < 0) {
        uri =
            new URI(
                url.replace("//" + uri.getRawAuthority(), "//" + uri.getRawAuthority() + ":6379"));
      }
      if (JedisURIHelper.isValid(uri)
          && uri.getPath().matches("(/\\d{0,9})?")
          && (uri.getUserInfo() == null || uri.getUserInfo().contains(":"))) {
        return uri;
      }
    } catch (URISyntaxException quotesTheUrl) {
      // It is refused below.
    }
    throw new IllegalArgumentException(
        "the Redis URL is not valid; it looks like redis://user:password@host:6379/0, or rediss:// for TLS, with any of :/?#[]@% in the password percent-encoded");
  }
}
