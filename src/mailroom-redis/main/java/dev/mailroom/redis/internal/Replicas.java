package dev.mailroom.redis.internal;

import dev.mailroom.Outage;
import dev.mailroom.internal.SteadyClock;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.Response;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * The replicas of the node that holds a stream. A failover loses the entries that no replica has,
 * so an entry counts as accepted only once a replica has it.
 */
final class Replicas {
  static final String ALL_GONE =
      "Redis has lost its replicas, or they are still syncing, so a fail-over could lose new entries; this waits up to 5 minutes for one";

  /** A failover would have happened by then, so the replicas were probably removed on purpose. */
  private static final long MAX_LOST_MILLIS = 300_000;

  private static final long WAIT_MILLIS = 5000;
  private static final long CACHE_MILLIS = 1000;

  /** Whether the primary has replicas. */
  enum State {
    NONE,
    CONNECTED,
    /** It had a replica within about an hour, which may soon be promoted, but none is in sync. */
    LOST
  }

  private final RedisServer server;
  private final String stream;
  private volatile long noneUntil = Long.MIN_VALUE;
  private final AtomicLong lostSince = new AtomicLong(Long.MAX_VALUE);

  Replicas(RedisServer server, String stream) {
    this.server = server;
    this.stream = stream;
  }

  State state() {
    if (SteadyClock.INSTANCE.millis() < noneUntil) {
      return State.NONE;
    }
    // INFO describes only the node that answers, so this command first finds the stream's node.
    server.call(stream, jedis -> jedis.xlen(stream));
    Map<String, String> replication = server.info(stream, "replication");
    if (replication.values().stream().anyMatch(replica -> replica.contains("state=online"))) {
      lostSince.set(Long.MAX_VALUE);
      return State.CONNECTED;
    }
    long now = SteadyClock.INSTANCE.millis();
    // A newly promoted replica has a backlog too, and so has a primary after a backup. Neither has
    // lost a replica, and neither has answered PSYNC.
    if (!"1".equals(replication.get("repl_backlog_active"))
        || !server.info(stream, "commandstats").containsKey("cmdstat_psync")) {
      lostSince.set(Long.MAX_VALUE);
    } else if (now - lostSince.accumulateAndGet(now, Math::min) < MAX_LOST_MILLIS) {
      return State.LOST;
    }
    noneUntil = now + CACHE_MILLIS;
    return State.NONE;
  }

  /** Throws an {@link Outage} if there are replicas, and the user may not wait for them. */
  void verify() {
    if (state() == State.CONNECTED) {
      server.onOneConnection(stream, connection -> await(connection, 0));
    }
  }

  /** Returns whether a replica received, in time, everything written on this connection. */
  boolean confirm(AbstractPipeline connection) {
    // A service without WAIT, such as ElastiCache Serverless, has no way to tell.
    return await(connection, 1).map(count -> count > 0).orElse(true);
  }

  /** Returns whether the server has the WAIT command. */
  boolean canConfirm() {
    return server.onOneConnection(stream, connection -> await(connection, 0).isPresent());
  }

  private Optional<Long> await(AbstractPipeline connection, int replicas) {
    Response<Long> count = connection.waitReplicas(stream, replicas, WAIT_MILLIS);
    connection.sync();
    try {
      return Optional.of(count.get());
    } catch (JedisDataException e) {
      if (RedisErrors.isUnknownCommand(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
