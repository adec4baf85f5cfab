package dev.mailroom.mongodb;

import dev.mailroom.store.spi.Target;
import java.time.Duration;

/**
 * The options of a {@link MongoStore}, as in {@code MongoOptions.DEFAULTS.withBatchSize(100)}. A
 * value out of range throws {@link IllegalArgumentException}.
 *
 * @param batchSize the most messages in one transaction: 1 to 10,000, by default 500
 * @param flushInterval how long a commit waits for more messages: up to 1 h, by default 0
 * @param failed the collection of failed messages, by default "failed"
 * @param timeout how long MongoDB may take to answer before it counts as down, by default 30 s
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

  /** Returns the number of concurrent messages that it takes to fill two batches. */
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
