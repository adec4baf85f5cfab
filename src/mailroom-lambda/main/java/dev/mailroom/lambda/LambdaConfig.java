package dev.mailroom.lambda;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.lambda.internal.EmbeddedMetrics;
import dev.mailroom.spi.Origin;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The options of an {@link SqsEventHandler}. Start with {@link #builder}. */
public final class LambdaConfig {
  final LoopOptions loop;
  final EmbeddedMetrics embedded;
  final UnaryOperator<String> topicOfQueue;

  /** The queue that a config file gives for a topic. It takes precedence over the event's ARN. */
  final Function<String, Optional<Origin>> originOfTopic;

  private LambdaConfig(Builder builder, LoopOptions loop) {
    this.loop = loop;
    this.embedded = builder.embedded;
    this.topicOfQueue = builder.topicOfQueue;
    this.originOfTopic = builder.originOfTopic;
  }

  /** Starts from the defaults, which write metrics to the log in CloudWatch's embedded format. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Builds a {@link LambdaConfig}. Of the inherited options, these apply on Lambda: {@code
   * concurrency}, {@code retryDelays}, {@code messageTimeout}, {@code objectMapper}, {@code json},
   * {@code worker}, {@code rateLimit}, {@code logErrorText}, {@code decode}, {@code intercept},
   * {@code inbox}, {@code metrics}, {@code logger} and {@code clock}.
   */
  public static final class Builder extends LoopOptions.Builder<Builder> {
    private UnaryOperator<String> topicOfQueue = UnaryOperator.identity();
    private Function<String, Optional<Origin>> originOfTopic = topic -> Optional.empty();
    private final EmbeddedMetrics embedded = new EmbeddedMetrics();

    private Builder() {
      metrics(embedded);
    }

    /** Sets what {@link dev.mailroom.Message#topic()} returns. The default is the queue's name. */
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

    /** Returns the options, to pass to the handler's constructor. */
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
