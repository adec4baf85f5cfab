package dev.mailroom.outbox;

import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Sends the outbox's records in the background. Each topic has a thread of its own, so a
 * destination that is down holds up no other, and a lease, so that one replica at a time sends to
 * it.
 */
public final class Relay implements AutoCloseable {
  /** A request that is cut off is sent again later, so waiting longer would only spare a repeat. */
  private static final long CLOSE_SECONDS = 3;

  private final Outbox outbox;
  private final Map<String, TopicRelay> topics = new HashMap<>();
  private final Consumer<String> listener = this::wake;
  private final CountDownLatch running;
  private final Runnable stopWatching;

  Relay(Outbox outbox, InstantSource clock) {
    this.outbox = outbox;
    outbox.topics().forEach(topic -> topics.put(topic, new TopicRelay(outbox, topic, clock)));
    running = new CountDownLatch(topics.size());
    outbox.listeners.add(listener);
    stopWatching = outbox.log.watch(listener);
    for (TopicRelay topic : topics.values()) {
      Runnable work =
          () -> {
            try {
              topic.run();
            } finally {
              running.countDown();
            }
          };
      outbox.executor.execute(work);
    }
  }

  private void wake(String name) {
    TopicRelay topic = topics.get(name);
    if (topic != null) {
      topic.wake();
    }
  }

  /** Stops within 3 seconds. What still waits is left to the next relay. */
  @Override
  public void close() {
    outbox.listeners.remove(listener);
    stopWatching.run();
    topics.values().forEach(TopicRelay::stop);
    try {
      running.await(CLOSE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
