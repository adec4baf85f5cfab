package dev.mailroom.lambda;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.consume.LoopOptions;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How an {@link SqsEventHandler} runs its records. */
public final class LambdaConfig {
  final LoopOptions loop;
  final @Nullable String topic;
  final @Nullable ObjectMapper mapper;

  private LambdaConfig(Builder builder, LoopOptions loop) {
    this.loop = loop;
    this.topic = builder.topic;
    this.mapper = builder.mapper;
  }

  /** Of the loop's options, concurrency, retryDelays, messageTimeout, logger and clock apply. */
  public static Builder builder() {
    return new Builder();
  }

  /** Builds a {@link LambdaConfig}. */
  public static final class Builder extends LoopOptions.Builder<Builder> {
    private @Nullable String topic;
    private @Nullable ObjectMapper mapper;

    private Builder() {}

    /** The topic that messages report and marks are keyed by. The default is the queue's name. */
    public Builder topic(String topic) {
      require(!topic.isBlank(), "topic must not be empty");
      this.topic = topic;
      return this;
    }

    /** The mapper behind {@code message.json} and {@code changes}. */
    public Builder objectMapper(ObjectMapper mapper) {
      this.mapper = mapper;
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
