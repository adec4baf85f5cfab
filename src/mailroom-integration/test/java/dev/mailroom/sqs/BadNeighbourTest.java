package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.MessageIterator;
import dev.mailroom.Metrics;
import dev.mailroom.Outage;
import dev.mailroom.RetryAfter;
import dev.mailroom.consume.State;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.metrics.MicrometerMetrics;
import dev.mailroom.store.Inbox;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;

/** One message, or one piece of the user's code, must not stop the others. */
class BadNeighbourTest extends ProcessorFixture {
  private static final String ZERO_TIME =
      "{\"id\":\"e\",\"detail-type\":\"d\",\"source\":\"s\",\"time\":\"0001-01-01T00:00:00Z\",\"detail\":{}}";

  private final Semaphore stuck = new Semaphore(0);

  @AfterEach
  void freeStuckThreads() {
    stuck.release(1_000_000);
  }

  @Test
  void runsAnEventWithGosZeroTime() {
    queue.send(ZERO_TIME, "next");

    start(config().metrics(new MicrometerMetrics(new SimpleMeterRegistry())), message -> {});

    eventually(() -> assertThat(done).containsExactlyInAnyOrder(ZERO_TIME, "next"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void goesOnBesideMetricsAndALoggerThatThrowOrBlock(boolean blocks) {
    InvocationHandler broken =
        (proxy, method, arguments) -> {
          if (method.getDeclaringClass() == Object.class) {
            return method.invoke(this, arguments);
          }
          if (blocks) {
            stuck.acquireUninterruptibly();
          }
          throw new AssertionError("broken");
        };
    Metrics.Meters meters = proxy(Metrics.Meters.class, broken);
    List<String> bodies = queue.sendNumbered(30);

    start(
        config()
            .metrics((worker, topic) -> meters)
            .logger(proxy(Logger.class, broken))
            .retryDelays(Duration.ZERO)
            .shutdownTimeout(ofSeconds(3)),
        message -> {
          if (tries(message) == 1) {
            throw new IllegalStateException();
          }
        });

    eventually(() -> assertThat(done).containsExactlyInAnyOrderElementsOf(bodies));
    eventually(() -> assertThat(queue.size()).isZero());
  }

  @Test
  void appliesLaterMessagesBesideOneThatAlwaysMeetsAnOutage() {
    queue.send("bad");
    SqsProcessor processor =
        start(
            longLeases(),
            message -> {
              if (message.body().equals("bad")) {
                throw new Outage("its own API is down");
              }
            });
    eventually(() -> assertThat(started).hasSizeGreaterThan(3));

    List<String> good = queue.sendNumbered(50);

    eventually(
        () -> {
          clock.advance(ofMillis(200));
          assertThat(done).containsExactlyInAnyOrderElementsOf(good);
        });
    steadily(() -> assertThat(processor.state()).isEqualTo(State.RUNNING));
  }

  @Test
  void boundsTheThreadsThatIgnoreTheirInterruptAndStalls() {
    queue.send("a");
    SqsProcessor processor =
        start(
            longLeases().concurrency(6).batchTimeout(Duration.ZERO),
            message -> stuck.acquireUninterruptibly());

    eventually(
        () -> {
          clock.advance(ofMinutes(1));
          assertThat(processor.state()).isEqualTo(State.STALLED);
        });
    steadily(() -> assertThat(started).hasSize(6));
    assertThat(errors)
        .singleElement()
        .asString()
        .contains("6 runs go on though they were interrupted");

    stuck.release(100);
    eventually(
        () -> {
          clock.advance(ofMinutes(1));
          assertThat(queue.size()).isZero();
        });
    assertThat(processor.state()).isEqualTo(State.RUNNING);
  }

  @Test
  void slowsIntakeWhileNearlyEveryMessageAsksToWait() {
    List<String> bodies = queue.sendNumbered(300);
    AtomicBoolean throttled = new AtomicBoolean(true);
    MessageIterator api =
        message -> {
          if (throttled.get()) {
            throw new RetryAfter(ofSeconds(3));
          }
        };

    for (int restart = 0; restart < 3; restart++) {
      try (SqsProcessor processor = start(longLeases(), api)) {
        for (int second = 0; second < 12; second++) {
          clock.advance(ofSeconds(1));
          LockSupport.parkNanos(ofMillis(60).toNanos());
        }
        steadily(() -> assertThat(queue.hidden()).isBetween(10, 30));
      }
    }
    assertThat(log.text()).contains("intake slows", "keeps waiting");

    start(longLeases(), api);
    eventually(() -> assertThat(queue.hidden()).isGreaterThanOrEqualTo(10));
    throttled.set(false);
    clock.advance(ofSeconds(3));
    eventually(() -> assertThat(done).containsExactlyInAnyOrderElementsOf(bodies));
  }

  @Test
  void countsAndLogsAMessageThatLosesToANewerOne() {
    MemoryStore store = new MemoryStore();
    MeterRegistry registry = new SimpleMeterRegistry();
    Inbox inbox =
        Inbox.of(
            store, "w", (message, changes) -> changes.upsert("t", 1, Map.of("is", message.body())));
    start(
        config().metrics(new MicrometerMetrics(registry)),
        message ->
            inbox.handle(
                message.toBuilder()
                    .sentAt(Instant.ofEpochSecond(Long.parseLong(message.body())))
                    .build()));
    queue.send("2");
    eventually(() -> assertThat(done).hasSize(1));

    queue.send("1");

    eventually(
        () ->
            assertThat(log.text())
                .contains("1 message was late", started.get(started.size() - 1).id()));
    eventually(
        () -> assertThat(registry.get("mailroom.messages.late").counter().count()).isEqualTo(1));
  }

  private <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {type}, handler));
  }
}
