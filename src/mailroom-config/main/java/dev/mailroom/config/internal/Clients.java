package dev.mailroom.config.internal;

import dev.mailroom.Outage;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.spi.TopicContext;
import dev.mailroom.spi.Transport;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.store.internal.StoreCollection;
import dev.mailroom.store.spi.InboxStore;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The store and the clients of one {@link Wiring}, each made once. Not safe across threads. */
final class Clients implements AutoCloseable {
  /** Which services are real. */
  enum Reach {
    ALL,
    /** SQS is whatever the adjustment points at, and every other topic stays in memory. */
    SQS_ALONE,
    NONE
  }

  private static final long QUIET_MILLIS = 1000;

  private final Config config;
  private final Map<List<Object>, AutoCloseable> shared = new HashMap<>();
  private final Deque<AutoCloseable> closers = new ArrayDeque<>();
  Reach reach = Reach.ALL;
  UnaryOperator<SqsConfig.Builder> sqsOptions = UnaryOperator.identity();
  @Nullable InboxStore store;
  private @Nullable Outage failure;
  private long failedAt;

  Clients(Config config) {
    this.config = config;
  }

  /** The topic's transport, or in a local run what stands in for it. */
  Transport open(TopicConfig topic) {
    Context context = new Context(topic.name());
    Transport transport =
        reach == Reach.ALL
            ? topic.definition().open(context)
            : topic.definition().openLocally(context).orElseGet(MemoryTopic::new);
    closers.push(transport);
    return transport;
  }

  InboxStore store() {
    if (store != null) {
      return store;
    }
    // Those that waited for a failed try share its failure, instead of each trying in turn.
    if (failure == null || SteadyClock.INSTANCE.millis() - failedAt > QUIET_MILLIS) {
      try {
        store = config.store.open();
        return store;
      } catch (Outage e) {
        failure = e;
        failedAt = SteadyClock.INSTANCE.millis();
      }
    }
    throw failure;
  }

  private final class Context implements TopicContext {
    private final String topic;

    Context(String topic) {
      this.topic = topic;
    }

    @Override
    public Set<String> channels() {
      return config.channels().read(topic);
    }

    @Override
    public <T extends AutoCloseable> T shared(Class<T> type, String key, Supplier<T> opener) {
      return type.cast(
          shared.computeIfAbsent(
              List.of(type, key),
              unused -> {
                T client = opener.get();
                closers.push(client);
                return client;
              }));
    }

    @Override
    public <T> Optional<T> fromStore(Class<T> type) {
      return store().unwrap(type);
    }

    @Override
    public Transport storeCollection(String name) {
      return new StoreCollection(store(), name);
    }

    @Override
    public <B> B adjusted(Class<B> type, B builder) {
      if (!(builder instanceof SqsConfig.Builder queue)) {
        return builder;
      }
      // A poll must end within the shortest shutdownTimeout of the topic's workers.
      config.channels().readers(topic).stream()
          .map(worker -> worker.configure(LoopOptions.builder()).build().shutdownTimeout())
          .min(Comparator.naturalOrder())
          .ifPresent(queue::shutdownTimeout);
      return type.cast(sqsOptions.apply(queue));
    }

    @Override
    public boolean hasLocalSqs() {
      return reach == Reach.SQS_ALONE;
    }
  }

  @Override
  public void close() {
    for (AutoCloseable client : closers) {
      try {
        client.close();
      } catch (Exception e) {
        LogContext.LOG.warn("closing a client failed with {}", e.getClass().getName());
      }
    }
    if (store != null) {
      store.close();
    }
  }
}
