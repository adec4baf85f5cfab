package dev.mailroom.metrics;

import dev.mailroom.Metrics;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * Records Mailroom's metrics in a Micrometer registry, under names that start with {@code
 * mailroom}. Pass it to a builder's {@code metrics} and to {@code store.outbox().reportTo}. It is
 * thread-safe.
 */
public final class MicrometerMetrics implements Metrics {
  private static final Duration[] RUN_BUCKETS = millis(1, 5, 25, 100, 250, 1000, 5000, 30_000);
  private static final Duration[] AGE_BUCKETS =
      millis(100, 1000, 10_000, 60_000, 600_000, 3_600_000, 86_400_000);

  /** A timer counts nanoseconds in a long, and a sender can claim any age. */
  private static final Duration LONGEST = Duration.ofDays(365);

  private final MeterRegistry registry;
  private final Map<String, AtomicLong> lags = new ConcurrentHashMap<>();

  public MicrometerMetrics(MeterRegistry registry) {
    this.registry = registry;
  }

  @Override
  public Meters meters(String worker, String topic) {
    Tags tags = Tags.of("worker", worker, "topic", topic);
    Map<Count, Counter> counters = new EnumMap<>(Count.class);
    for (Count count : Count.values()) {
      String name = "mailroom.messages." + count.name().toLowerCase(Locale.ROOT);
      counters.put(count, registry.counter(name, tags));
    }
    Map<Time, Timer> timers =
        Map.of(
            Time.HANDLER, timer("mailroom.handler.time", tags, RUN_BUCKETS),
            Time.COMMIT, timer("mailroom.commit.time", tags, RUN_BUCKETS),
            Time.AGE, timer("mailroom.message.age", tags, AGE_BUCKETS));
    return new Meters() {
      @Override
      public void count(Count count) {
        Objects.requireNonNull(counters.get(count)).increment();
      }

      @Override
      public void time(Time time, Duration duration) {
        Objects.requireNonNull(timers.get(time))
            .record(duration.compareTo(LONGEST) > 0 ? LONGEST : duration);
      }
    };
  }

  @Override
  public void outboxLag(String topic, Duration lag) {
    lags.computeIfAbsent(topic, this::newLag).set(lag.toMillis());
  }

  private AtomicLong newLag(String topic) {
    AtomicLong millis = new AtomicLong();
    TimeGauge.builder("mailroom.outbox.lag", millis::get, TimeUnit.MILLISECONDS)
        .tag("topic", topic)
        .register(registry);
    return millis;
  }

  private Timer timer(String name, Tags tags, Duration[] buckets) {
    return Timer.builder(name).tags(tags).serviceLevelObjectives(buckets).register(registry);
  }

  private static Duration[] millis(int... bounds) {
    return IntStream.of(bounds).mapToObj(Duration::ofMillis).toArray(Duration[]::new);
  }
}
