package dev.mailroom.mongodb;

import dev.mailroom.store.spi.Target;
import java.time.Duration;

/**
 * How a {@link MongoStore} commits.
 *
 * @param batchSize the most messages in one transaction
 * @param flushInterval how long a commit waits for more messages; zero starts it at once
 * @param failed the collection of failed messages
 * @param timeout how long MongoDB may take to answer before it counts as down
 */
public record MongoOptions(int batchSize, Duration flushInterval, String failed, Duration timeout) {
  public static final MongoOptions DEFAULTS =
      new MongoOptions(500, Duration.ZERO, "failed", Duration.ofSeconds(30));

  public MongoOptions {
    if (batchSize < 1 || batchSize > 10_000) {
      throw new IllegalArgumentException("batchSize must be from 1 to 10000");
    }
    if (flushInterval.isNegative() || flushInterval.compareTo(Duration.ofHours(1)) > 0) {
      throw new IllegalArgumentException("flushInterval must be from 0 to 1 h");
    }
    if (timeout.toMillis() < 1) {
      throw new IllegalArgumentException("timeout must be more than 0");
    }
    Target.checkName("the failed collection", failed);
  }

  /** Enough callers to fill two batches. */
  public int usefulConcurrency() {
    return 2 * batchSize;
  }

  public MongoOptions withBatchSize(int batchSize) {
    return new MongoOptions(batchSize, flushInterval, failed, timeout);
  }

  public MongoOptions withFlushInterval(Duration flushInterval) {
    return new MongoOptions(batchSize, flushInterval, failed, timeout);
  }

  public MongoOptions withFailed(String failed) {
    return new MongoOptions(batchSize, flushInterval, failed, timeout);
  }

  public MongoOptions withTimeout(Duration timeout) {
    return new MongoOptions(batchSize, flushInterval, failed, timeout);
  }
}
