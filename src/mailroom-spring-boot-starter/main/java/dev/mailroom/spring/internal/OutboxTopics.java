package dev.mailroom.spring.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Futures;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.Store;
import dev.mailroom.store.internal.names.NotedList;
import dev.mailroom.store.spi.InboxStore;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import software.amazon.awssdk.services.sqs.model.QueueDoesNotExistException;

/**
 * Adds the application's topics to the outbox. Those that no property or bean declares are added at
 * their first use. The store remembers them, so that a later process sends what this one left.
 */
public final class OutboxTopics {
  /** How long a publisher's transaction waits for SQS or for a second connection. */
  private static final Duration MAX_WAIT = Duration.ofSeconds(2);

  private final StoreOutbox outbox;
  private final Broker broker;
  private final MailroomProperties properties;
  private final Map<String, Publisher> beans;
  private final NotedList<String> used;
  private final Set<String> added = ConcurrentHashMap.newKeySet();

  /** The topics that any process of the application knows at its start. */
  private final Set<String> known = ConcurrentHashMap.newKeySet();

  private final Set<String> withTimers = ConcurrentHashMap.newKeySet();
  private final Executor executor = Daemons.named("topics");

  public OutboxTopics(
      Store store,
      Broker broker,
      MailroomProperties properties,
      Map<String, Publisher> beans,
      String application) {
    this.outbox = StoreOutbox.of(store);
    this.broker = broker;
    this.properties = properties;
    this.beans = beans;
    this.used =
        new NotedList<>(
            InboxStore.of(store).notes(),
            "topics/" + application,
            JsonNode::asText,
            TextNode::valueOf);
    known.addAll(beans.keySet());
    known.addAll(properties.topics().keySet());
    properties
        .topics()
        .forEach(
            (name, topic) ->
                topic.movedFrom().forEach(former -> store.names().movedFrom(name, former)));
    known.forEach(topic -> StartRefused.check(subject(topic), () -> add(topic)));
    known.forEach(
        topic -> StartRefused.check(subject(topic), () -> outbox.topics().bind(topic, true)));
  }

  /** Returns the name, URL or ARN of a topic's queue. */
  public static String queueOf(String topic, MailroomProperties properties) {
    return Optional.ofNullable(properties.topics().get(topic))
        .map(MailroomProperties.Topic::queue)
        .orElse(topic);
  }

  /** Returns the topics that the outbox has now. */
  public Set<String> names() {
    return new TreeSet<>(added);
  }

  /** Returns a topic's queue, unless the topic is unknown or is a bean. */
  public Optional<SqsConfig> queue(String topic) {
    return added.contains(topic) && !beans.containsKey(topic)
        ? Optional.of(broker.queue(queueOf(topic, properties)).build())
        : Optional.empty();
  }

  /** Refuses the start if SQS says that the queue of a declared topic does not exist. */
  void checkQueues() {
    properties.topics().keySet().stream()
        .filter(topic -> !beans.containsKey(topic))
        .forEach(
            topic ->
                StartRefused.check(subject(topic), () -> checkExists(queueOf(topic, properties))));
  }

  /** Adds the topics that other processes of the application have used. */
  void refresh() {
    for (String topic : used.read()) {
      add(topic);
      known.add(topic);
    }
  }

  /**
   * Makes a topic ready for a publish, or throws {@link Reject} if it has no queue.
   *
   * @param inTransaction runs a use of the store on the connection of the caller's transaction
   */
  public void open(String topic, boolean forTimers, Consumer<Runnable> inTransaction) {
    if ((forTimers ? withTimers : known).contains(topic)) {
      return;
    }
    if (!added.contains(topic)) {
      checkIsAQueue(topic);
      add(topic);
    }
    // Inside the caller's transaction, this would lock a row that all publishers need.
    CompletableFuture<Boolean> remembered =
        CompletableFuture.supplyAsync(() -> remember(topic, forTimers), executor)
            .completeOnTimeout(false, MAX_WAIT.toMillis(), TimeUnit.MILLISECONDS);
    try {
      if (!remembered.join()) {
        // Every connection of the pool may belong to a transaction that waits here.
        inTransaction.accept(() -> note(topic));
      }
    } catch (CompletionException e) {
      throw Futures.unwrap(e);
    }
  }

  private boolean remember(String topic, boolean forTimers) {
    note(topic);
    outbox.topics().bind(topic, true);
    known.add(topic);
    if (forTimers) {
      outbox.topics().timerScopes(topic);
      withTimers.add(topic);
    }
    return true;
  }

  private void note(String topic) {
    if (!known.contains(topic)) {
      used.update(true, topics -> topics.contains(topic) || topics.add(topic));
    }
  }

  private synchronized void add(String topic) {
    if (!added.contains(topic)) {
      outbox.addTopic(topic, broker.publisher(topic, queueOf(topic, properties), beans.get(topic)));
      added.add(topic);
    }
  }

  private void checkIsAQueue(String topic) {
    try {
      if (!SqsConfig.forQueue(topic).build().queueName().equals(topic)) {
        throw new IllegalArgumentException("it is a URL or an ARN");
      }
      // A process without a relay needs no access to the queues.
      if (properties.relay()) {
        checkExists(topic);
      }
    } catch (IllegalArgumentException e) {
      throw new Reject(
          "cannot publish to \"%s\": %s. To give a topic another queue, set mailroom.topics.TOPIC.queue"
              .formatted(Text.oneLine(topic), e.getMessage()),
          e);
    }
  }

  /** Any other error passes, because the outbox is there to outlast an outage of SQS. */
  private void checkExists(String queue) {
    try (SqsQueue sqs = new SqsQueue(broker.queue(queue).requestTimeout(MAX_WAIT).build())) {
      sqs.verify();
    } catch (Outage e) {
      if (e.getCause() instanceof QueueDoesNotExistException) {
        throw new IllegalArgumentException(e.getMessage(), e.getCause());
      }
    }
  }

  private static String subject(String topic) {
    return "the topic \"" + topic + "\"";
  }
}
