package dev.mailroom.redis;

import dev.mailroom.consume.LoopOptions;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.UUID;

/** A stream and how to consume it. {@link Builder} says what each option means. */
public final class StreamConfig {
  private final String stream;
  private final String name;
  private final Duration visibilityTimeout;
  private final Duration waitTime;
  private final int maxDeliveries;
  private final String deadLetterStream;
  private final List<String> trimFor;
  private final LoopOptions loop;

  private StreamConfig(Builder builder, LoopOptions loop) {
    this.stream = builder.stream;
    this.name = builder.name;
    this.visibilityTimeout = builder.visibilityTimeout;
    this.waitTime = builder.waitTime;
    this.maxDeliveries = builder.maxDeliveries;
    this.deadLetterStream = builder.deadLetterStream;
    this.trimFor = builder.trimFor;
    this.loop = loop;
  }

  /** Starts the config of the stream with this key. */
  public static Builder forStream(String stream) {
    return new Builder(stream);
  }

  public String stream() {
    return stream;
  }

  public String name() {
    return name;
  }

  public Duration visibilityTimeout() {
    return visibilityTimeout;
  }

  public Duration waitTime() {
    return waitTime;
  }

  public int maxDeliveries() {
    return maxDeliveries;
  }

  public String deadLetterStream() {
    return deadLetterStream;
  }

  public List<String> trimFor() {
    return trimFor;
  }

  public LoopOptions loop() {
    return loop;
  }

  /**
   * Builds a {@link StreamConfig}. A value out of range throws {@link IllegalArgumentException}.
   */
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

    /** This consumer's name in its group. The default is a random one. */
    public Builder name(String name) {
      require(!name.isBlank(), "name must not be empty");
      this.name = name;
      return this;
    }

    /** How long an entry goes without a heartbeat before it is reclaimed. The default is 30 s. */
    public Builder visibilityTimeout(Duration visibilityTimeout) {
      require(
          visibilityTimeout.toMillis() > 0 && visibilityTimeout.toDays() < 365,
          "visibilityTimeout must be more than 0, and under a year");
      this.visibilityTimeout = visibilityTimeout;
      return this;
    }

    /** How long a read waits for an entry: 0 to 1 s, the default. */
    public Builder waitTime(Duration waitTime) {
      require(
          !waitTime.isNegative() && waitTime.toMillis() <= 1000, "waitTime must be from 0 to 1 s");
      this.waitTime = waitTime;
      return this;
    }

    /**
     * After so many deliveries an entry moves to the dead-letter stream. The default is 5; 0 is
     * off.
     */
    public Builder maxDeliveries(int maxDeliveries) {
      require(maxDeliveries >= 0, "maxDeliveries must be 0 or more");
      this.maxDeliveries = maxDeliveries;
      return this;
    }

    /** The default is the stream's key followed by ":dead". */
    public Builder deadLetterStream(String deadLetterStream) {
      require(
          !deadLetterStream.isBlank() && !deadLetterStream.equals(stream),
          "deadLetterStream must be another stream");
      this.deadLetterStream = deadLetterStream;
      return this;
    }

    /** Trims what every group has acknowledged, once these groups exist. By default nothing is. */
    public Builder trimFor(Collection<String> groups) {
      this.trimFor = List.copyOf(groups);
      return this;
    }

    public StreamConfig build() {
      return new StreamConfig(this, loopOptions());
    }

    @Override
    protected Builder self() {
      return this;
    }
  }
}
