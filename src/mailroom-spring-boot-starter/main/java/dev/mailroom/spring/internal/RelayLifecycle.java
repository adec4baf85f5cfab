package dev.mailroom.spring.internal;

import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.internal.Text;
import dev.mailroom.internal.TroubleLog;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.Relay;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.context.ApplicationContext;

/** Runs the outbox's relay. It stops after the listeners and the web server, which feed it. */
public final class RelayLifecycle extends WhenReady {
  private static final long REFRESH_SECONDS = 3;

  private final Outbox outbox;
  private final OutboxTopics topics;
  private final TroubleLog trouble = new TroubleLog(LogContext.LOG, SteadyClock.INSTANCE, "relay");
  private Runnable stopper = () -> {};

  public RelayLifecycle(ApplicationContext context, Outbox outbox, OutboxTopics topics) {
    super(context);
    this.outbox = outbox;
    this.topics = topics;
  }

  @Override
  protected void prepare() {
    topics.checkQueues();
    StartRefused.check("the store", topics::refresh);
  }

  @Override
  protected void begin() {
    Relay relay = outbox.startRelay();
    CountDownLatch stopped = new CountDownLatch(1);
    Daemons.named("topics").execute(() -> followTopics(stopped));
    stopper =
        () -> {
          stopped.countDown();
          relay.close();
        };
  }

  private void followTopics(CountDownLatch stopped) {
    try {
      while (!stopped.await(REFRESH_SECONDS, TimeUnit.SECONDS)) {
        try {
          topics.refresh();
        } catch (RuntimeException e) {
          trouble.failed(
              "cannot read the application's topics, and tries again: " + Text.firstLine(e));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  protected void end() {
    stopper.run();
    stopper = () -> {};
  }

  @Override
  public int getPhase() {
    return 0;
  }
}
