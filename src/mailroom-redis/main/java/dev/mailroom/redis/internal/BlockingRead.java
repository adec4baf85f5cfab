package dev.mailroom.redis.internal;

import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Waits for a stream to grow, on a connection outside the caller's pool. It reads outside any
 * consumer group, so a wait that breaks leaves no entry pending.
 */
final class BlockingRead implements AutoCloseable {
  private static final int SOCKET_TIMEOUT_MILLIS = 10_000;

  private final ReentrantLock lock = new ReentrantLock();
  private @Nullable Connection connection;
  private boolean closed;
  private volatile boolean isStale;

  /** Makes the next wait open a new connection, because the primary may have changed. */
  void reconnect() {
    isStale = true;
  }

  /**
   * Returns whether an entry arrived after the id in time. It returns false at once if another
   * thread is waiting, or if the client cannot open a separate connection.
   */
  boolean await(UnifiedJedis client, String stream, Supplier<String> afterId, Duration time) {
    if (time.toMillis() == 0 || !(client instanceof RedisClient pooled) || !lock.tryLock()) {
      return false;
    }
    try {
      if (closed) {
        return false;
      }
      if (isStale) {
        isStale = false;
        disconnect();
      }
      if (connection == null) {
        connection = connect(pooled);
      }
      String millis = String.valueOf(time.toMillis());
      connection.sendCommand(
          Protocol.Command.XREAD, "COUNT", "1", "BLOCK", millis, "STREAMS", stream, afterId.get());
      return connection.getOne() != null;
    } catch (JedisException e) {
      disconnect();
      throw e;
    } finally {
      lock.unlock();
    }
  }

  private static Connection connect(RedisClient client) {
    try {
      Connection made = client.getPool().getFactory().makeObject().getObject();
      made.setSoTimeout(SOCKET_TIMEOUT_MILLIS);
      return made;
    } catch (Exception e) {
      throw new JedisConnectionException(e);
    }
  }

  private void disconnect() {
    Connection old = connection;
    connection = null;
    try {
      if (old != null) {
        old.disconnect();
      }
    } catch (JedisException brokenAlready) {
      // Its socket is closed all the same.
    }
  }

  @Override
  public void close() {
    lock.lock();
    try {
      closed = true;
      disconnect();
    } finally {
      lock.unlock();
    }
  }
}
