package dev.mailroom.consume;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.MessageIterator;
import dev.mailroom.Metrics;
import dev.mailroom.Outage;
import dev.mailroom.RetryAfter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;

/** One message, or one piece of the user's code, must not stop the others. */
class BadNeighbourTest extends LoopFixture {
  private final Semaphore stuck = new Semaphore(0);

  @AfterEach
  void freeStuckThreads() {
    stuck.release(1_000_000);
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
    List<String> bodies = source.sendNumbered(30);

    start(
        options()
            .metrics((worker, topic) -> meters)
            .logger(proxy(Logger.class, broken))
            .retryDelays(Duration.ZERO),
        message -> {
          if (tries(message) == 1) {
            throw new IllegalStateException();
          }
        });

    expectLeft(0);
    assertThat(done).containsExactlyInAnyOrderElementsOf(bodies);

    // The loop has called the metrics and the logger by now, and still takes new messages.
    clock.advance(ofSeconds(1));
    source.send("later");
    expectLeft(0);
  }

  @Test
  void appliesLaterMessagesBesideOneThatAlwaysMeetsAnOutage() {
    source.send("bad");
    ConsumerLoop loop =
        start(
            options().batchTimeout(Duration.ZERO),
            message -> {
              if (message.body().equals("bad")) {
                throw new Outage("its own API is down");
              }
            });
    // These steps also end the poll that began before the outage.
    clock.advanceUntil(FakeSource.LONG_POLL, () -> assertThat(started).hasSizeGreaterThan(3));

    List<String> good = source.sendNumbered(50);

    clock.advanceUntil(
        ofSeconds(1), () -> assertThat(done).containsExactlyInAnyOrderElementsOf(good));
    int runs = started.size();
    clock.advanceUntil(ofSeconds(5), () -> assertThat(started).hasSizeGreaterThan(runs + 1));
    assertThat(loop.state()).isEqualTo(State.RUNNING);
  }

  @Test
  void boundsTheThreadsThatIgnoreTheirInterruptAndStalls() {
    source.send("a");
    ConsumerLoop loop =
        start(
            options().concurrency(6).batchTimeout(Duration.ZERO),
            message -> stuck.acquireUninterruptibly());

    clock.advanceUntil(ofMinutes(15), () -> assertThat(loop.state()).isEqualTo(State.STALLED));
    expectRunsAfter(ofMinutes(15), 6);
    settles(
        () ->
            assertThat(errors)
                .singleElement()
                .asString()
                .contains("6 runs go on though they were interrupted"));

    stuck.release(100);
    expectLeft(0);
    assertThat(loop.state()).isEqualTo(State.RUNNING);
  }

  @Test
  void slowsIntakeWhileNearlyEveryMessageAsksToWait() {
    List<String> bodies = source.sendNumbered(300);
    AtomicBoolean throttled = new AtomicBoolean(true);
    MessageIterator api =
        message -> {
          if (throttled.get()) {
            throw new RetryAfter(ofSeconds(3));
          }
        };

    for (int restart = 0; restart < 3; restart++) {
      try (ConsumerLoop loop = start(options(), api)) {
        for (int step = 0; step < 4; step++) {
          clock.advance(ofSeconds(3));
        }
        settles(() -> assertThat(source.hidden()).isBetween(10, 30));
      }
    }
    eventually(() -> assertThat(log.text()).contains("intake slows", "keeps waiting"));

    int runs = started.size();
    start(options(), api);
    settles(() -> assertThat(started).hasSizeGreaterThanOrEqualTo(runs + 10));
    throttled.set(false);
    clock.advance(ofSeconds(3));
    eventually(() -> assertThat(done).containsExactlyInAnyOrderElementsOf(bodies));
  }

  private <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {type}, handler));
  }
}
