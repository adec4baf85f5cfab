package dev.mailroom.mongodb;

import dev.mailroom.mongodb.internal.queue.QueueSettings;
import dev.mailroom.store.spi.Target;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The options of a {@link MongoQueue}, as in {@code builder().deadQueue("dead").build()}. */
public final class QueueOptions {
  /** A date after the year 9999 would not compare correctly as text. */
  private static final Duration LONGEST = Duration.ofDays(36_500);

  final QueueSettings settings;

  private QueueOptions(QueueSettings settings) {
    this.settings = settings;
  }

  public static Builder builder() {
    return new Builder();
  }

  static Duration checked(String option, Duration value) {
    boolean inRange = !value.isNegative() && value.compareTo(LONGEST) <= 0;
    require(inRange, option + " must be from 0 to 100 years");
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

    /** Sets how long a get or a ping hides a message. The default is 30 s. */
    public Builder visibility(Duration visibility) {
      require(checked("visibility", visibility).toMillis() > 0, "visibility must be more than 0");
      this.visibility = visibility;
      return this;
    }

    /** Sets how long a new message stays hidden. The default is 0. */
    public Builder delay(Duration delay) {
      this.delay = checked("delay", delay);
      return this;
    }

    /** Names the queue in this database that takes a message after {@link #maxRetries} gets. */
    public Builder deadQueue(String deadQueue) {
      this.deadQueue = Target.checkName("a dead queue", deadQueue);
      return this;
    }

    /** Sets how many deliveries come before the dead queue, if there is one. The default is 5. */
    public Builder maxRetries(int maxRetries) {
      require(maxRetries >= 1, "maxRetries must be 1 or more");
      this.maxRetries = maxRetries;
      return this;
    }

    /**
     * Sets the most messages that one get moves to the dead queue. The default is the environment
     * variable {@code QUEUE_GET_RECURSION_LIMIT}, or else 500.
     */
    public Builder recursionLimit(int recursionLimit) {
      require(recursionLimit >= 1, "recursionLimit must be 1 or more");
      this.recursionLimit = recursionLimit;
      return this;
    }

    /**
     * Sets whether new messages store their times as dates, like Node's {@code MongoQueueV2}, and
     * not as text. The default is false. Mailroom reads both forms, and Node only its own.
     */
    public Builder dates(boolean dates) {
      this.dates = dates;
      return this;
    }

    /** Sets whether an acknowledgement deletes the message. By default it stays until a clean. */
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
