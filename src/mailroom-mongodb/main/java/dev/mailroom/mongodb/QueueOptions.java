package dev.mailroom.mongodb;

import dev.mailroom.mongodb.internal.queue.QueueSettings;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How a {@link MongoQueue} behaves. {@link Builder} says what each option means. */
public final class QueueOptions {

  /** Later dates would no longer compare as text. */
  private static final Duration LONGEST = Duration.ofDays(36_500);

  final QueueSettings settings;

  private QueueOptions(QueueSettings settings) {
    this.settings = settings;
  }

  public static Builder builder() {
    return new Builder();
  }

  static Duration checked(String option, Duration value) {
    require(
        !value.isNegative() && value.compareTo(LONGEST) <= 0,
        option + " must be from 0 to 100 years");
    return value;
  }

  private static void require(boolean holds, String rule) {
    if (!holds) {
      throw new IllegalArgumentException(rule);
    }
  }

  /** Builds {@link QueueOptions}. A value out of range throws {@link IllegalArgumentException}. */
  public static final class Builder {
    private static final String LIMIT_VARIABLE = "QUEUE_GET_RECURSION_LIMIT";

    private Duration visibility = Duration.ofSeconds(30);
    private Duration delay = Duration.ZERO;
    private @Nullable String deadQueue;
    private int maxRetries = 5;
    private int recursionLimit = 500;
    private boolean dates;
    private boolean removeDone;

    private Builder() {
      String limit = System.getenv(LIMIT_VARIABLE);
      if (limit != null && !limit.isEmpty()) {
        require(limit.matches("\\d{1,9}"), LIMIT_VARIABLE + " must be a whole number");
        recursionLimit(Integer.parseInt(limit));
      }
    }

    /** How long a get or a ping hides a message. The default is 30 s. */
    public Builder visibility(Duration visibility) {
      require(checked("visibility", visibility).toMillis() > 0, "visibility must be more than 0");
      this.visibility = visibility;
      return this;
    }

    /** How long a new message stays hidden. The default is 0. */
    public Builder delay(Duration delay) {
      this.delay = checked("delay", delay);
      return this;
    }

    /** The queue in the same database that takes a message after {@link #maxRetries} gets. */
    public Builder deadQueue(String deadQueue) {
      this.deadQueue = Target.checkName("a dead queue", deadQueue);
      return this;
    }

    /** The default is 5. Without a dead queue there is no limit. */
    public Builder maxRetries(int maxRetries) {
      require(maxRetries >= 1, "maxRetries must be 1 or more");
      this.maxRetries = maxRetries;
      return this;
    }

    /** The most messages that one get moves: {@code QUEUE_GET_RECURSION_LIMIT}, else 500. */
    public Builder recursionLimit(int recursionLimit) {
      require(recursionLimit >= 1, "recursionLimit must be 1 or more");
      this.recursionLimit = recursionLimit;
      return this;
    }

    /** Whether new messages get dates, as in {@code MongoQueueV2}. Both forms are always read. */
    public Builder dates(boolean dates) {
      this.dates = dates;
      return this;
    }

    /** Whether an acknowledged message is deleted at once. By default it stays until a clean. */
    public Builder removeDone(boolean removeDone) {
      this.removeDone = removeDone;
      return this;
    }

    public QueueOptions build() {
      return new QueueOptions(
          new QueueSettings(
              visibility, delay, deadQueue, maxRetries, recursionLimit, dates, removeDone));
    }
  }
}
