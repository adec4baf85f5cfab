package dev.mailroom.redis.internal;

import dev.mailroom.ChannelStart;
import dev.mailroom.Outage;
import dev.mailroom.spi.ChannelAdmin;
import java.util.Set;
import redis.clients.jedis.StreamEntryID;

/** Makes a stream's consumer group. */
record ConsumerGroup(RedisServer server, String stream, String name) implements ChannelAdmin {
  @Override
  public boolean exists() {
    return server.call(
        stream,
        jedis ->
            jedis.exists(stream)
                && jedis.xinfoGroups(stream).stream().anyMatch(one -> one.getName().equals(name)));
  }

  /** The stream's other groups may be any program's. */
  @Override
  public Set<String> others() {
    return Set.of();
  }

  @Override
  public void create(ChannelStart start) {
    // A Redis that is full refuses to be asked to create, also if the group is there.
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
}
