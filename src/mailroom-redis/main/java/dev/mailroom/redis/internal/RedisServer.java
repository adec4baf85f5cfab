package dev.mailroom.redis.internal;

import static redis.clients.jedis.util.JedisClusterCRC16.getSlot;

import dev.mailroom.Outage;
import dev.mailroom.spi.Address;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.Response;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/** Makes requests to one Redis, and follows its primary through fail-overs and across a cluster. */
public final class RedisServer implements AutoCloseable {
  private final @Nullable RedisUrl url;
  private final UnifiedJedis first;

  /** The first client, until a redirection shows that the URL names one node of a cluster. */
  private volatile UnifiedJedis client;

  /** Takes the URL's own client, or a null URL and the caller's client. */
  public RedisServer(@Nullable RedisUrl url, UnifiedJedis client) {
    this.url = url;
    this.first = client;
    this.client = client;
  }

  /** A caller's client does not reveal its host, port and database, so its addresses lack them. */
  Address address(String stream) {
    String location = url == null ? null : url.address() + "/" + url.database();
    return new Address("stream", stream, location, null);
  }

  /** Makes a request on one stream, or throws an {@link Outage} that names the cause. */
  public <T> T call(String stream, Function<UnifiedJedis, T> request) {
    try {
      try {
        return request.apply(client);
      } catch (JedisRedirectionException redirected) {
        followRedirection();
        return request.apply(client);
      }
    } catch (JedisException e) {
      lookForThePrimary(e);
      throw new Outage(RedisErrors.describe(stream, e), e);
    }
  }

  /** Makes requests on one connection to the node that has the stream. */
  <T> T onOneConnection(String stream, Function<AbstractPipeline, T> requests) {
    return call(
        stream,
        jedis -> {
          try (AbstractPipeline pipeline =
              jedis instanceof RedisClusterClient cluster
                  ? new Pipeline(cluster.getConnectionFromSlot(getSlot(stream)), true)
                  : jedis.pipelined()) {
            return requests.apply(pipeline);
          }
        });
  }

  /** Adds an entry from raw fields, in which names and values alternate. */
  void add(String stream, List<byte[]> fields) {
    CommandArguments command =
        new CommandArguments(Protocol.Command.XADD).key(stream).add("*").addObjects(fields);
    call(stream, jedis -> jedis.executeCommand(command));
  }

  /** Returns a section of {@code INFO} from the node that holds the stream. */
  Map<String, String> info(String stream, String section) {
    String text =
        onOneConnection(
            stream,
            pipeline -> {
              Response<Object> answer = pipeline.sendCommand(Protocol.Command.INFO, section);
              pipeline.sync();
              return StreamEntries.text(answer.get());
            });
    return text.lines()
        .map(line -> line.split(":", 2))
        .filter(pair -> pair.length == 2)
        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1], (one, other) -> one));
  }

  /** Throws an {@link Outage} unless the stream can be read and added to. It changes nothing. */
  void verify(String stream) {
    call(
        stream,
        jedis -> {
          long length = jedis.xlen(stream);
          try {
            // Redis checks its role and the ACL before it refuses this id.
            jedis.xadd(stream, new StreamEntryID(0, 0), Map.of("check", ""));
          } catch (JedisDataException e) {
            if (!Set.of("ERR", "OOM").contains(RedisErrors.code(e))) {
              throw e;
            }
          }
          return length;
        });
  }

  private synchronized void followRedirection() {
    if (client instanceof RedisClusterClient cluster) {
      cluster.refreshClusterTopology();
    } else if (url != null) {
      client = url.newClusterClient();
    }
  }

  /** Behind a proxy or a DNS name, only a new connection reaches a new primary. */
  private void lookForThePrimary(JedisException error) {
    String code = RedisErrors.code(error);
    if (client instanceof RedisClient pooled && Set.of("READONLY", "MASTERDOWN").contains(code)) {
      pooled.getPool().clear();
    } else if (client instanceof RedisClusterClient cluster && code.isEmpty()) {
      cluster.refreshClusterTopology();
    }
  }

  /** Closes the clients that it made itself. */
  @Override
  public void close() {
    if (url != null) {
      Stream.of(first, client).distinct().forEach(UnifiedJedis::close);
    }
  }
}
