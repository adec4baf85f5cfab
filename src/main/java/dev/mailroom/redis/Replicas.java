package dev.mailroom.redis;

import dev.mailroom.Outage;
import dev.mailroom.support.SteadyClock;
import java.util.Map;
import java.util.Optional;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.Response;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * The replicas of the node that has a stream. A fail-over loses what none of them has, so an entry
 * counts as accepted only once one has it.
 */
final class Replicas {
  static final String ALL_GONE =
      "Redis has lost its replicas, so a fail-over could lose new entries; if they were removed on purpose, run CONFIG RESETSTAT";

  private static final long WAIT_MILLIS = 5000;
  private static final long TRUST_MILLIS = 1000;

  /** What a primary has. */
  enum State {
    NONE,
    CONNECTED,
    /** It has fed one within about an hour. That may be cut off, and about to be promoted. */
    LOST
  }

  private final RedisServer server;
  private final String stream;
  private volatile long noneUntil = Long.MIN_VALUE;

  Replicas(RedisServer server, String stream) {
    this.server = server;
    this.stream = stream;
  }

  State state() {
    if (SteadyClock.INSTANCE.millis() < noneUntil) {
      return State.NONE;
    }
    // A node of a cluster tells of itself, so this first finds the stream's.
    server.call(stream, jedis -> jedis.xlen(stream));
    Map<String, String> replication = server.info(stream, "replication");
    if (isSet(replication, "connected_slaves")) {
      return State.CONNECTED;
    }
    // A replica that was just promoted has a backlog too, but has fed nobody.
    if (isSet(replication, "repl_backlog_active") && hasFedOne()) {
      return State.LOST;
    }
    noneUntil = SteadyClock.INSTANCE.millis() + TRUST_MILLIS;
    return State.NONE;
  }

  private boolean hasFedOne() {
    Map<String, String> stats = server.info(stream, "stats");
    return isSet(stats, "sync_full") || isSet(stats, "sync_partial_ok");
  }

  private static boolean isSet(Map<String, String> info, String name) {
    return !info.getOrDefault(name, "0").equals("0");
  }

  /** Whether a replica gets in time all that was written on this connection. */
  boolean confirm(AbstractPipeline connection) {
    // A service without WAIT, such as ElastiCache Serverless, has no way to tell.
    return await(connection, 1).map(count -> count > 0).orElse(true);
  }

  /** Whether Redis has WAIT. Throws an {@link Outage} if the user may not use it. */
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
