package dev.mailroom.store.internal.bson;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Instant;
import org.bson.BsonObjectId;
import org.bson.types.ObjectId;

/**
 * Generates ObjectIds that sort in order of creation. The driver's ids keep one random part for the
 * life of a process, which every copy of a SnapStart snapshot would repeat.
 */
public final class ObjectIds {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static long millis;
  private static long count;

  private ObjectIds() {}

  /** An id is the seconds, 10 bits of milliseconds, and a 54-bit counter with a random start. */
  public static synchronized BsonObjectId next() {
    long now = Instant.now().toEpochMilli();
    if (now != millis) {
      millis = now;
      count = RANDOM.nextLong(1L << 53);
    }
    ByteBuffer bytes = ByteBuffer.allocate(12);
    bytes.putInt((int) (now / 1000)).putLong(((now % 1000) << 54) | count++);
    return new BsonObjectId(new ObjectId(bytes.array()));
  }
}
