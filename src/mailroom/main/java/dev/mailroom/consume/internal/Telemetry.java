package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import dev.mailroom.Metrics;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.spi.Source;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** A loop's metrics and log. Only {@link #flush} blocks. */
public final class Telemetry {
  final DetachedMeters meters;
  public final LateLog late;
  public final AtomicLong received = new AtomicLong();
  private final DetachedLogger log;

  public Telemetry(LoopOptions options, Source source) {
    this.log = DetachedLogger.of(options.logger());
    this.meters = new DetachedMeters(options, source);
    this.late = new LateLog(log, source.name());
  }

  public static TroubleLog troubleLog(LoopOptions options, Source source) {
    return new TroubleLog(options.logger(), options.clock(), source.name());
  }

  void received(Message message, Instant arrival) {
    received.incrementAndGet();
    meters.count(Metrics.Count.RECEIVED);
    Instant sentAt = message.sentAt();
    meters.time(
        Metrics.Time.AGE,
        sentAt.isAfter(arrival) ? Duration.ZERO : Duration.between(sentAt, arrival));
  }

  void tick(long now) {
    meters.publish();
    late.tick(now);
  }

  /** Passes on what is left, and waits at most this long for that. */
  public void flush(long millis) {
    late.flush();
    meters.flush(millis / 2);
    log.flush(millis / 2);
  }
}
