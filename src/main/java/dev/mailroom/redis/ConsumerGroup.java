package dev.mailroom.redis;

import dev.mailroom.ChannelAdmin;
import dev.mailroom.ChannelStart;
import dev.mailroom.Outage;
import java.util.Set;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisException;

/** Makes a stream's consumer group. */
record ConsumerGroup(UnifiedJedis client, String stream, String name) implements ChannelAdmin {
  @Override
  public boolean exists() {
    return RedisErrors.orOutage(
        stream,
        () ->
            client.exists(stream)
                && client.xinfoGroups(stream).stream().anyMatch(one -> one.getName().equals(name)));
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
    try {
      client.xgroupCreate(
          stream,
          name,
          start == ChannelStart.NOW ? StreamEntryID.XGROUP_LAST_ENTRY : new StreamEntryID(0, 0),
          true);
    } catch (JedisException e) {
      if (!RedisErrors.code(e).equals("BUSYGROUP")) {
        throw new Outage(RedisErrors.describe(stream, e), e);
      }
    }
  }
}
