package dev.mailroom.store.spi;

import java.time.Instant;

/**
 * The number of a worker's failed messages that have one cause.
 *
 * @param redriven how many of them are being redriven
 * @param first when the oldest failed
 * @param last when the newest failed
 */
public record FailedCount(
    String worker, String cause, long messages, long redriven, Instant first, Instant last) {
  public static FailedCount of(FailedHead head) {
    return new FailedCount(
        head.worker(), head.cause(), 1, head.redriven() ? 1 : 0, head.failedAt(), head.failedAt());
  }

  public FailedCount plus(FailedCount other) {
    return new FailedCount(
        worker,
        cause,
        messages + other.messages,
        redriven + other.redriven,
        first.isBefore(other.first) ? first : other.first,
        last.isAfter(other.last) ? last : other.last);
  }
}
