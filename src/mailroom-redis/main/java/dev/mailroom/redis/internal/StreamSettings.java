package dev.mailroom.redis.internal;

import dev.mailroom.consume.LoopOptions;
import java.time.Duration;
import java.util.List;

/** The values of a {@link dev.mailroom.redis.StreamConfig}. */
public record StreamSettings(
    String stream,
    String name,
    Duration visibilityTimeout,
    Duration waitTime,
    int maxDeliveries,
    String deadLetterStream,
    List<String> trimFor,
    LoopOptions loop) {
  public static void checkDeadLetterStream(String deadLetterStream, String stream) {
    if (deadLetterStream.isBlank() || deadLetterStream.equals(stream)) {
      throw new IllegalArgumentException("deadLetterStream must be another stream");
    }
  }
}
