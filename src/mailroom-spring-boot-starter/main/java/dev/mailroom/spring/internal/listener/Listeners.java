package dev.mailroom.spring.internal.listener;

import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.State;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.LogContext;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.StartRefused;
import dev.mailroom.spring.internal.WhenReady;
import dev.mailroom.sqs.SqsConfig;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Runs the application's listeners, each in a consumer loop of its own. */
public final class Listeners extends WhenReady {
  /** The phase in which Spring Boot lets the web server finish its requests. */
  private static final int GRACEFUL_SHUTDOWN = DEFAULT_PHASE - 1024;

  private final ListenerFactory factory;
  private volatile List<QueueListener> listeners = List.of();
  private volatile Map<String, ConsumerLoop> loops = Map.of();

  public Listeners(ListenerFactory factory) {
    super(factory.context());
    this.factory = factory;
  }

  /** Returns the listeners, enabled or not. There are none before the context has started. */
  public List<QueueListener> all() {
    return listeners;
  }

  /** Returns the loop of each enabled listener, by its topic. */
  public Map<String, ConsumerLoop> loops() {
    return loops;
  }

  @Override
  protected void prepare() {
    listeners = factory.build();
    Map<String, ConsumerLoop> made = new TreeMap<>();
    enabled().forEach(listener -> made.put(listener.topic(), listener.newLoop()));
    loops = made;
    try {
      made.forEach(
          (topic, loop) -> StartRefused.check(ListenerFactory.subject(topic), loop::verify));
    } catch (StartRefused e) {
      end();
      throw e;
    }
  }

  @Override
  protected void begin() {
    ApplicationStore store = factory.store();
    if (store != null) {
      LogContext.LOG.info("the store is {}", store.description());
    } else if (!loops.isEmpty()) {
      LogContext.LOG.warn(
          "there is no store, so the listeners are plain SQS consumers and a message can take effect twice; for exactly once, add mailroom-postgres, mailroom-mongodb or mailroom-dynamodb");
    }
    for (QueueListener listener : enabled()) {
      SqsConfig config = listener.config();
      LogContext.LOG.info(
          "{}: reading the queue {}, with a concurrency of {}",
          listener.topic(),
          config.queueName(),
          config.loop().concurrency());
    }
    loops.values().forEach(ConsumerLoop::start);
  }

  private List<QueueListener> enabled() {
    return listeners.stream().filter(QueueListener::isEnabled).toList();
  }

  @Override
  protected void end() {
    if (loops.values().stream().anyMatch(loop -> loop.state() != State.STOPPED)) {
      LogContext.LOG.info(
          "stopping the listeners, which finish their messages and their open polls");
    }
    Executor sideBySide = Daemons.named("stop");
    loops.values().stream()
        .map(loop -> CompletableFuture.runAsync(loop::close, sideBySide))
        .toList()
        .forEach(CompletableFuture::join);
  }

  @Override
  public int getPhase() {
    return GRACEFUL_SHUTDOWN;
  }
}
