package dev.mailroom.spring.internal.listener;

import dev.mailroom.Interceptor;
import dev.mailroom.JsonCodec;
import dev.mailroom.MessageIterator;
import dev.mailroom.Metrics;
import dev.mailroom.TypedDispatch;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.spring.MailroomProperties.Listener;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.Broker;
import dev.mailroom.spring.internal.OutboxTopics;
import dev.mailroom.spring.internal.StartRefused;
import dev.mailroom.spring.internal.transaction.OutboxPublisher;
import dev.mailroom.spring.internal.transaction.SpringTransactions;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.store.Inbox;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.context.LifecycleProperties;
import org.springframework.boot.thread.Threading;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.support.DefaultTransactionDefinition;

/**
 * Builds a {@link QueueListener} for each queue that the application's methods name.
 *
 * @param store null for plain SQS consumers
 */
public record ListenerFactory(
    ConfigurableApplicationContext context,
    MailroomProperties properties,
    Broker broker,
    JsonCodec json,
    Metrics metrics,
    @Nullable ApplicationStore store) {
  private static final int DEFAULT_CONCURRENCY = 10;

  /** A relay keeps a connection to hear of other processes' commits. */
  private static final int RELAYS_CONNECTIONS = 1;

  private record Group(
      String topic, String queue, List<ListenerMethod> methods, ListenerOptions options) {
    boolean isEnabled() {
      return options.get(Listener::enabled).orElse(true);
    }
  }

  /** Returns the listeners, or throws {@link StartRefused}. */
  List<QueueListener> build() {
    List<Group> groups = groups();
    int concurrency = defaultConcurrency(groups.stream().filter(Group::isEnabled).toList());
    return groups.stream()
        .map(
            group ->
                StartRefused.about(
                    subject(group.topic),
                    () ->
                        new QueueListener(
                            group.topic,
                            config(group, concurrency),
                            iterator(group),
                            group.options.get(Listener::decode).orElse(List.of()),
                            group.isEnabled())))
        .toList();
  }

  static String subject(String topic) {
    return "the listener of \"" + topic + "\"";
  }

  private List<Group> groups() {
    Map<String, List<ListenerMethod>> byName = new TreeMap<>();
    for (ListenerMethod method : ListenerMethod.findAll(context.getBeanFactory())) {
      String name =
          StartRefused.about(method.toString(), () -> resolve(method.annotation().value()));
      byName.computeIfAbsent(name, same -> new ArrayList<>()).add(method);
    }
    List<Group> groups = new ArrayList<>();
    byName.forEach(
        (name, methods) ->
            groups.add(StartRefused.about(methods.get(0).toString(), () -> group(name, methods))));
    checkDistinct(groups);
    List<String> topics = groups.stream().map(Group::topic).toList();
    for (String configured : properties.listeners().keySet()) {
      if (!topics.contains(configured)) {
        throw new StartRefused(
            "mailroom.listeners has an " + Suggestions.unknown("topic", configured, topics));
      }
    }
    return groups;
  }

  private Group group(String name, List<ListenerMethod> methods) {
    String topic =
        properties.topics().containsKey(name) ? name : SqsConfig.forQueue(name).build().queueName();
    return new Group(
        topic,
        OutboxTopics.queueOf(name, properties),
        methods,
        ListenerOptions.of(topic, methods, properties, context.getEnvironment()));
  }

  /** Two loops on one queue would each take messages that are meant for the other. */
  private static void checkDistinct(List<Group> groups) {
    Map<String, Group> byQueue = new HashMap<>();
    for (Group group : groups) {
      String queue =
          StartRefused.about(
              subject(group.topic), () -> SqsConfig.forQueue(group.queue).build().queueName());
      Group other = byQueue.put(queue, group);
      if (other != null) {
        throw new StartRefused(
            "%s and %s name the queue \"%s\" in two ways; name it in one"
                .formatted(other.methods.get(0), group.methods.get(0), queue));
      }
    }
  }

  /**
   * Each running message holds a connection. The listeners get half of the pool, so that requests,
   * the relay and their own nested transactions always find one.
   */
  private int defaultConcurrency(List<Group> groups) {
    Integer pool = store == null ? null : store.poolSize();
    if (pool == null) {
      return DEFAULT_CONCURRENCY;
    }
    List<Integer> stated =
        groups.stream().flatMap(one -> one.options.get(Listener::concurrency).stream()).toList();
    int taken = stated.stream().mapToInt(Integer::intValue).sum();
    int others = groups.size() - stated.size();
    int share =
        Math.max(1, Math.min(DEFAULT_CONCURRENCY, (pool / 2 - taken) / Math.max(1, others)));
    if (others > 0 && share < DEFAULT_CONCURRENCY) {
      LogContext.LOG.info(
          "the listeners share half of the pool of {} connections; to run more messages at once, make the pool larger",
          pool);
    }
    if (!groups.isEmpty() && taken + others * share + RELAYS_CONNECTIONS >= pool) {
      LogContext.LOG.warn(
          "the listeners run up to {} messages at once, which can use up the pool of {} connections; make the pool larger",
          taken + others * share,
          pool);
    }
    return share;
  }

  private SqsConfig config(Group group, int concurrency) {
    SqsConfig.Builder config = broker.queue(group.queue);
    config.topic(group.topic).concurrency(concurrency).json(json).metrics(metrics);
    // The listeners must have stopped before Spring gives up on them and closes the data source.
    Duration phase =
        context
            .getBeanProvider(LifecycleProperties.class)
            .getIfAvailable(LifecycleProperties::new)
            .getTimeoutPerShutdownPhase();
    config.shutdownTimeout(phase.multipliedBy(5).dividedBy(6));
    if (Threading.VIRTUAL.isActive(context.getEnvironment())) {
      config.threadFactory(new VirtualThreadTaskExecutor().getVirtualThreadFactory());
    }
    context.getBeanProvider(Interceptor.class).orderedStream().forEach(config::intercept);
    config.intercept(OutboxPublisher::carryTrace);
    group.options.applyTo(config, context);
    return config.build();
  }

  private MessageIterator iterator(Group group) {
    MessageIterator methods = dispatch(group);
    Optional<List<String>> idField = group.options.get(Listener::idField);
    if (store == null) {
      if (idField.isPresent()) {
        throw new IllegalArgumentException("an idField needs a store, which remembers the ids");
      }
      return methods;
    }
    Inbox inbox = store.inbox(group.topic, transaction(group, store.transactions()), methods);
    return idField.map(inbox::withIdField).orElse(inbox);
  }

  private MessageIterator dispatch(Group group) {
    Arguments arguments =
        new Arguments(
            context,
            store != null && store.transactions() == null ? store.store().transactionType() : null);
    TypedDispatch<Void> dispatch = group.options.dispatch();
    for (ListenerMethod method : group.methods) {
      MessageIterator call =
          StartRefused.about(method.toString(), () -> method.iterator(arguments));
      String[] types = method.annotation().type();
      if (types.length == 0) {
        if (group.methods.size() > 1) {
          throw new StartRefused(
              method + " shares its queue with other methods, so it needs a type");
        }
        return call;
      }
      for (String type : types) {
        dispatch = dispatch.on(resolve(type), call);
      }
    }
    return dispatch.withoutStore();
  }

  /** The transaction begins before the event type is read, so all methods get the same one. */
  private TransactionDefinition transaction(
      Group group, @Nullable SpringTransactions transactions) {
    DefaultTransactionDefinition shared = new DefaultTransactionDefinition();
    if (transactions != null) {
      List<TransactionAttribute> asked =
          group.methods.stream()
              .flatMap(
                  one ->
                      StartRefused.about(
                          one.toString(), () -> one.transaction(transactions, context))
                          .stream())
              .toList();
      agreed(asked, "isolation", TransactionDefinition::getIsolationLevel)
          .ifPresent(shared::setIsolationLevel);
      agreed(asked, "timeout", TransactionDefinition::getTimeout).ifPresent(shared::setTimeout);
    }
    return shared;
  }

  private static Optional<Integer> agreed(
      List<TransactionAttribute> asked,
      String name,
      Function<TransactionDefinition, Integer> setting) {
    Integer unset = setting.apply(TransactionDefinition.withDefaults());
    List<Integer> values =
        asked.stream().map(setting).filter(value -> !value.equals(unset)).distinct().toList();
    if (values.size() > 1) {
      throw new IllegalArgumentException(
          "the @Transactional of its methods differ in their " + name);
    }
    return values.stream().findFirst();
  }

  private String resolve(String text) {
    return context.getEnvironment().resolveRequiredPlaceholders(text);
  }
}
