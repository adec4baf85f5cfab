package dev.mailroom.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.ChannelStart;
import dev.mailroom.Outage;
import dev.mailroom.spi.ChannelAdmin;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import redis.clients.jedis.StreamEntryID;

/** A consumer group of a stream, and the commands that act on it. */
record ConsumerGroup(RedisServer server, String stream, String name) implements ChannelAdmin {
  @Override
  public boolean exists() {
    return streamExists()
        && server.call(stream, jedis -> jedis.xinfoGroups(stream)).stream()
            .anyMatch(one -> one.getName().equals(name));
  }

  boolean streamExists() {
    return server.call(stream, jedis -> jedis.exists(stream));
  }

  /** Returns none, because the stream's other groups may belong to any program. */
  @Override
  public Set<String> others() {
    return Set.of();
  }

  @Override
  public void create(ChannelStart start) {
    // A Redis that is out of memory refuses XGROUP CREATE, even if the group exists.
    if (exists()) {
      return;
    }
    StreamEntryID after =
        start == ChannelStart.NOW ? StreamEntryID.XGROUP_LAST_ENTRY : new StreamEntryID(0, 0);
    try {
      server.call(stream, jedis -> jedis.xgroupCreate(stream, name, after, true));
    } catch (Outage e) {
      // Another replica may have made it meanwhile.
      if (!exists()) {
        throw e;
      }
    }
  }

  /** Runs one of the {@link LuaScripts}. Strings in the result are byte arrays. */
  Object run(String script, List<?> arguments) {
    List<byte[]> all = bytes(Stream.concat(Stream.of(name), arguments.stream()));
    byte[] code = (LuaScripts.COMMON + script).getBytes(UTF_8);
    return server.call(stream, jedis -> jedis.eval(code, bytes(Stream.of(stream)), all));
  }

  void acknowledge(List<String> ids) {
    if (!ids.isEmpty()) {
      byte[][] all = bytes(ids.stream()).toArray(byte[][]::new);
      server.call(stream, jedis -> jedis.xack(stream.getBytes(UTF_8), name.getBytes(UTF_8), all));
    }
  }

  /** Encodes each value's text in UTF-8, and leaves byte arrays as they are. */
  static List<byte[]> bytes(Stream<?> values) {
    return values
        .map(value -> value instanceof byte[] bytes ? bytes : value.toString().getBytes(UTF_8))
        .toList();
  }
}
