package dev.mailroom.sqs;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.spi.Address;
import dev.mailroom.sqs.internal.QueueName;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.sqs.SqsClient;

/** An SQS queue and how to consume it. {@link #forQueue} starts a {@link Builder}. */
public final class SqsConfig {
  private static final String API_VERSION = "2012-11-05";
  private static final List<String> ATTRIBUTE_NAMES =
      List.of(
          "All",
          "ApproximateFirstReceiveTimestamp",
          "ApproximateReceiveCount",
          "SenderId",
          "SentTimestamp");

  private final String given;
  private final QueueName queue;
  private final String topic;
  private final Duration visibilityTimeout;
  private final Duration waitTime;
  private final Duration requestTimeout;
  private final int maxMessages;
  private final List<String> attributeNames;
  private final @Nullable SqsClient client;
  private final LoopOptions loop;
  private final @Nullable String region;

  private SqsConfig(Builder builder, LoopOptions loop) {
    this.given = builder.given;
    this.queue = builder.queue;
    this.topic = builder.topic;
    this.region = builder.region;
    this.visibilityTimeout = builder.visibilityTimeout;
    // A poll must end before close gives up on it, or the messages it takes would stay hidden.
    long longestPoll = loop.shutdownTimeout().dividedBy(5).multipliedBy(4).toSeconds();
    this.waitTime = Duration.ofSeconds(Math.min(builder.waitTime.toSeconds(), longestPoll));
    this.requestTimeout = builder.requestTimeout;
    this.maxMessages = builder.maxMessages;
    this.attributeNames = builder.attributeNames;
    this.client = builder.client;
    this.loop = loop;
  }

  /** Starts the config of the queue with this name, URL or ARN. */
  public static Builder forQueue(String queueName) {
    return new Builder(queueName);
  }

  /** The name, URL or ARN, as it was given. */
  public String queue() {
    return given;
  }

  /** The queue's bare name, also where a URL or ARN was given. */
  public String queueName() {
    return queue.name();
  }

  /** The region that was set, or that the queue's URL or ARN names. */
  public Optional<String> region() {
    return Optional.ofNullable(region);
  }

  /** The queue's name, with its region and account if this config knows them. */
  public Address address() {
    return new Address("sqs", queue.name(), region, queue.owner());
  }

  public String topic() {
    return topic;
  }

  public Duration visibilityTimeout() {
    return visibilityTimeout;
  }

  public Duration waitTime() {
    return waitTime;
  }

  public Duration requestTimeout() {
    return requestTimeout;
  }

  public int maxMessages() {
    return maxMessages;
  }

  public List<String> attributeNames() {
    return attributeNames;
  }

  public @Nullable SqsClient client() {
    return client;
  }

  public LoopOptions loop() {
    return loop;
  }

  /** Builds an {@link SqsConfig}. A value out of range throws {@link IllegalArgumentException}. */
  public static final class Builder extends LoopOptions.Builder<Builder> {
    private final String given;
    private final QueueName queue;
    private String topic;
    private @Nullable String region;
    private Duration visibilityTimeout = Duration.ofSeconds(30);
    private Duration waitTime = Duration.ofSeconds(20);
    private Duration requestTimeout = Duration.ofSeconds(10);
    private int maxMessages = 10;
    private List<String> attributeNames = List.of("All");
    private @Nullable SqsClient client;

    private Builder(String given) {
      this.given = given;
      this.queue = QueueName.parse(given);
      this.topic = queue.name();
      this.region = queue.region();
    }

    /** The topic that messages report. The default is the queue's name. */
    public Builder topic(String topic) {
      require(!topic.isBlank(), "topic must not be empty");
      this.topic = topic;
      return this;
    }

    /** The default is the region in the queue's URL or ARN, else the SDK's, else eu-west-1. */
    public Builder region(String region) {
      require(!region.isBlank(), "region must not be empty");
      this.region = region;
      return this;
    }

    /** This only checks the value, as SQS has a single API version. */
    public Builder apiVersion(String apiVersion) {
      require(
          apiVersion.equals(API_VERSION), "apiVersion must be " + API_VERSION + ", SQS's only one");
      return this;
    }

    /** How long a receive or a heartbeat hides a message: 0 to 12 h. The default is 30 s. */
    public Builder visibilityTimeout(Duration visibilityTimeout) {
      this.visibilityTimeout = wholeSeconds("visibilityTimeout", visibilityTimeout, 43_200);
      return this;
    }

    /** How long a receive waits for a message: 0 (short polling) to 20 s, the default. */
    public Builder waitTime(Duration waitTime) {
      this.waitTime = wholeSeconds("waitTime", waitTime, 20);
      return this;
    }

    /** How long SQS may take to answer, on top of any wait time. The default is 10 s. */
    public Builder requestTimeout(Duration requestTimeout) {
      require(requestTimeout.toMillis() > 0, "requestTimeout must be more than 0");
      this.requestTimeout = requestTimeout;
      return this;
    }

    /** The most messages in one receive: 1 to 10, the default. */
    public Builder maxMessages(int maxMessages) {
      require(maxMessages >= 1 && maxMessages <= 10, "maxMessages must be from 1 to 10");
      this.maxMessages = maxMessages;
      return this;
    }

    /** The system attributes to fetch, beside those that Mailroom needs. The default is All. */
    public Builder attributeNames(List<String> attributeNames) {
      for (String name : attributeNames) {
        require(
            ATTRIBUTE_NAMES.contains(name),
            "attributeNames cannot hold \"%s\"; %s"
                .formatted(name, Suggestions.suggestion(name, ATTRIBUTE_NAMES)));
      }
      this.attributeNames = List.copyOf(attributeNames);
      return this;
    }

    /** As {@link #attributeNames(List)}. */
    public Builder attributeNames(String... attributeNames) {
      return attributeNames(List.of(attributeNames));
    }

    /**
     * A client to use instead of a new one; it is not closed. Its read time-out must be above the
     * wait time, and a busy processor uses up to 64 of its connections.
     */
    public Builder client(SqsClient client) {
      this.client = client;
      return this;
    }

    public SqsConfig build() {
      return new SqsConfig(this, loopOptions());
    }

    @Override
    protected Builder self() {
      return this;
    }

    private static Duration wholeSeconds(String option, Duration value, int most) {
      require(
          value.toNanosPart() == 0 && value.toSeconds() >= 0 && value.toSeconds() <= most,
          option + " must be whole seconds from 0 to " + most);
      return value;
    }
  }
}
