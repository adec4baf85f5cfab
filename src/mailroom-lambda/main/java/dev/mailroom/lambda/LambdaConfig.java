package dev.mailroom.lambda;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.lambda.internal.EmbeddedMetrics;
import dev.mailroom.spi.Origin;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** How an {@link SqsEventHandler} runs its records. */
public final class LambdaConfig {
  final LoopOptions loop;
  final EmbeddedMetrics embedded;
  final UnaryOperator<String> topicOfQueue;

  /** Where a config file says which queue a topic is, that counts, and not the event. */
  final Function<String, Optional<Origin>> originOfTopic;

  private LambdaConfig(Builder builder, LoopOptions loop) {
    this.loop = loop;
    this.embedded = builder.embedded;
    this.topicOfQueue = builder.topicOfQueue;
    this.originOfTopic = builder.originOfTopic;
  }

  /**
   * Of the loop's options, concurrency, retryDelays, messageTimeout, objectMapper, worker,
   * intercept, inbox, metrics, logger and clock apply.
   */
  public static Builder builder() {
    return new Builder();
  }

  /** Builds a {@link LambdaConfig}. */
  public static final class Builder extends LoopOptions.Builder<Builder> {
    private UnaryOperator<String> topicOfQueue = UnaryOperator.identity();

    private Function<String, Optional<Origin>> originOfTopic = topic -> Optional.empty();
    private final EmbeddedMetrics embedded = new EmbeddedMetrics();

    private Builder() {
      metrics(embedded);
    }

    /** The topic that messages report. The default is the queue's name. */
    public Builder topic(String topic) {
      require(!topic.isBlank(), "topic must not be empty");
      return topicOfQueue(queue -> topic);
    }

    Builder topicOfQueue(UnaryOperator<String> topicOfQueue) {
      this.topicOfQueue = topicOfQueue;
      return this;
    }

    Builder originOfTopic(Function<String, Optional<Origin>> originOfTopic) {
      this.originOfTopic = originOfTopic;
      return this;
    }

    public LambdaConfig build() {
      // The invocation's deadline takes the place of the batch time-out.
      batchTimeout(Duration.ZERO);
      return new LambdaConfig(this, loopOptions());
    }

    @Override
    protected Builder self() {
      return this;
    }
  }
}
