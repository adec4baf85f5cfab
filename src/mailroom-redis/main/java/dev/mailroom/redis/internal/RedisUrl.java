package dev.mailroom.redis.internal;

import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Set;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.util.JedisURIHelper;

/** A Redis URL, which creates the clients for its server. */
public final class RedisUrl {
  private static final int TIMEOUT_MILLIS = 10_000;
  private static final int CONNECTIONS = 32;

  private final URI uri;

  /** Throws {@link IllegalArgumentException} if the URL is invalid. It makes no request. */
  public RedisUrl(String url) {
    this.uri = parse(url);
  }

  public HostAndPort address() {
    return JedisURIHelper.getHostAndPort(uri);
  }

  int database() {
    return JedisURIHelper.getDBIndex(uri);
  }

  /** The client connects on first use. */
  public UnifiedJedis newClient() {
    return RedisClient.builder()
        .hostAndPort(address())
        .clientConfig(config())
        .poolConfig(pool())
        .build();
  }

  /** The client asks this node for the cluster's other nodes at once. */
  UnifiedJedis newClusterClient() {
    return RedisClusterClient.builder()
        .nodes(Set.of(address()))
        .clientConfig(config())
        .poolConfig(pool())
        .maxTotalRetriesDuration(Duration.ofMillis(TIMEOUT_MILLIS))
        .build();
  }

  private JedisClientConfig config() {
    return DefaultJedisClientConfig.builder(uri).resp2().timeoutMillis(TIMEOUT_MILLIS).build();
  }

  private static ConnectionPoolConfig pool() {
    ConnectionPoolConfig pool = new ConnectionPoolConfig();
    pool.setMaxTotal(CONNECTIONS);
    pool.setMaxIdle(CONNECTIONS);
    pool.setMaxWait(Duration.ofMillis(TIMEOUT_MILLIS));
    pool.setJmxEnabled(false);
    return pool;
  }

  private static URI parse(String url) {
    try {
      URI uri = new URI(url);
      if (uri.getHost() != null && uri.getPort() < 0) {
        String authority = "//" + uri.getRawAuthority();
        uri = new URI(url.replace(authority, authority + ":6379"));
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
