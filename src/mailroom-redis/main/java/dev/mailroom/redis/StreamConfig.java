package dev.mailroom.redis;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.redis.internal.StreamSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.UUID;

/** A Redis stream and the options for consuming it. Start with {@link #forStream}. */
public final class StreamConfig {
  final StreamSettings settings;

  private StreamConfig(StreamSettings settings) {
    this.settings = settings;
  }

  /** Starts the config of the stream with this key. */
  public static Builder forStream(String stream) {
    return new Builder(stream);
  }

  /** Sets the options. A value out of range throws {@link IllegalArgumentException}. */
  public static final class Builder extends LoopOptions.Builder<Builder> {
    private final String stream;
    private String name = "mailroom-" + UUID.randomUUID();
    private Duration visibilityTimeout = Duration.ofSeconds(30);
    private Duration waitTime = Duration.ofSeconds(1);
    private int maxDeliveries = 5;
    private String deadLetterStream;
    private List<String> trimFor = List.of();

    private Builder(String stream) {
      require(!stream.isBlank(), "stream must not be empty");
      this.stream = stream;
      this.deadLetterStream = stream + ":dead";
    }

    /** Sets this consumer's name in its group. The default is a random name. */
    public Builder name(String name) {
      require(!name.isBlank(), "name must not be empty");
      this.name = name;
      return this;
    }

    /**
     * Sets how long an entry may go without a heartbeat before another consumer reclaims it. The
     * default is 30 s. Give all consumers of a group the same value.
     */
    public Builder visibilityTimeout(Duration visibilityTimeout) {
      require(
          visibilityTimeout.toMillis() > 0 && visibilityTimeout.toDays() < 365,
          "visibilityTimeout must be more than 0, and under a year");
      this.visibilityTimeout = visibilityTimeout;
      return this;
    }

    /** Sets how long a read waits for an entry, from 0 to 1 s. The default is 1 s. */
    public Builder waitTime(Duration waitTime) {
      require(
          !waitTime.isNegative() && waitTime.toMillis() <= 1000, "waitTime must be from 0 to 1 s");
      this.waitTime = waitTime;
      return this;
    }

    /** Sets the deliveries before an entry is dead-lettered. The default is 5; 0 is no limit. */
    public Builder maxDeliveries(int maxDeliveries) {
      require(maxDeliveries >= 0, "maxDeliveries must be 0 or more");
      this.maxDeliveries = maxDeliveries;
      return this;
    }

    /** Names the dead-letter stream. The default is the stream's key followed by ":dead". */
    public Builder deadLetterStream(String deadLetterStream) {
      StreamSettings.checkDeadLetterStream(deadLetterStream, stream);
      this.deadLetterStream = deadLetterStream;
      return this;
    }

    /**
     * Trims the entries that every group has acknowledged, once all of these groups exist. By
     * default nothing is trimmed.
     */
    public Builder trimFor(Collection<String> groups) {
      this.trimFor = List.copyOf(groups);
      return this;
    }

    public StreamConfig build() {
      return new StreamConfig(
          new StreamSettings(
              stream,
              name,
              visibilityTimeout,
              waitTime,
              maxDeliveries,
              deadLetterStream,
              trimFor,
              loopOptions()));
    }

    @Override
    protected Builder self() {
      return this;
    }
  }
}
