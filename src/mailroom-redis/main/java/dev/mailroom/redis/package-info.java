/**
 * Redis Streams as a source and a destination, on a Jedis client. A consumer group is a channel,
 * and its pending entries are the leases.
 */
@NullMarked
package dev.mailroom.redis;

import org.jspecify.annotations.NullMarked;
