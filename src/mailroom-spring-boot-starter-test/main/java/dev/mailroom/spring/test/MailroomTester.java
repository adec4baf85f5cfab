package dev.mailroom.spring.test;

import dev.mailroom.JsonCodec;
import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.internal.LogContext;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.outbox.spi.TimerLog;
import dev.mailroom.spring.internal.listener.Listeners;
import dev.mailroom.spring.internal.listener.QueueListener;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Store;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Sends messages to an application's listeners, waits until all is handled, and shows what was
 * published. {@link EmbeddedSqs} provides it, and resets it after each test.
 *
 * <pre>{@code
 * mailroom.send("orders", new OrderPlaced("o-1", 2));
 * mailroom.awaitIdle();
 * assertThat(mailroom.published("shipments", Shipment.class)).containsExactly(new Shipment("o-1"));
 * }</pre>
 */
public final class MailroomTester {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration RESET_TIMEOUT = Duration.ofSeconds(10);
  private static final int MAX_FAILED = 1000;

  private final EmbeddedBroker broker;
  private final Listeners listeners;
  private final JsonCodec json;
  private final Optional<Store> store;
  private volatile Duration clockOffset = Duration.ZERO;
  private volatile Instant testStart = Instant.now();

  MailroomTester(
      EmbeddedBroker broker, Listeners listeners, JsonCodec json, Optional<Store> store) {
    this.broker = broker;
    this.listeners = listeners;
    this.json = json;
    this.store = store;
    store.ifPresent(one -> one.outbox().useClock(() -> Instant.now().plus(clockOffset)));
  }

  /**
   * Sends a message to a topic's listener. A string is the body itself, and any other value goes as
   * JSON.
   */
  public void send(String topic, Object body) {
    send(topic, body, Map.of());
  }

  /** Sends a message with attributes. On a FIFO queue, all that is sent here shares one group. */
  public void send(String topic, Object body, Map<String, String> attributes) {
    deliver(topic, body, attributes, 1);
  }

  /** Sends a message and a repeat of it, as SQS may. With a store, it takes effect once. */
  public void sendTwice(String topic, Object body) {
    deliver(topic, body, Map.of(Message.OUTBOX_ID, UUID.randomUUID().toString()), 2);
  }

  private void deliver(String topic, Object body, Map<String, String> attributes, int times) {
    List<String> topics = listeners.all().stream().map(QueueListener::topic).toList();
    if (!topics.contains(topic)) {
      throw new IllegalArgumentException(
          "no listener reads the " + Suggestions.unknown("topic", topic, topics));
    }
    Publisher queue = new SqsQueue(listeners.all().get(topics.indexOf(topic)).config()).publisher();
    String text = body instanceof String plain ? plain : json.write(body);
    for (int i = 0; i < times; i++) {
      queue
          .publish(
              List.of(
                  new Publisher.Outgoing(UUID.randomUUID().toString(), "test", text, attributes)))
          .orThrow();
    }
  }

  /** As {@link #awaitIdle(Duration)}, for at most 30 seconds. */
  public void awaitIdle() {
    awaitIdle(DEFAULT_TIMEOUT);
  }

  /**
   * Waits until every message is handled or has moved to {@link #failed}, the outbox is empty, and
   * no timer is due. That includes the messages that listeners publish to each other.
   *
   * @throws AssertionError if the time runs out
   */
  public void awaitIdle(Duration timeout) {
    Optional<String> work = workAfter(timeout);
    if (work.isPresent()) {
      throw new AssertionError("after " + timeout.toMillis() + " ms, " + work.get());
    }
  }

  private Optional<String> workAfter(Duration timeout) {
    Instant deadline = Instant.now().plus(timeout);
    Optional<String> work = work();
    while (work.isPresent() && Instant.now().isBefore(deadline)) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
      work = work();
    }
    return work;
  }

  /**
   * Describes work that is left. A publish during this check may refill a queue that was already
   * seen empty, so it counts as work too.
   */
  private Optional<String> work() {
    int before = broker.published().size();
    for (var loop : listeners.loops().entrySet()) {
      if (!loop.getValue().isDrained()) {
        String why = loop.getValue().whyNotReady().orElse("the log says whether it keeps failing");
        return Optional.of("a message of \"%s\" is not handled; %s".formatted(loop.getKey(), why));
      }
    }
    boolean isSent = store.map(one -> one.outbox().isEmpty()).orElse(true);
    return isSent && broker.published().size() == before
        ? Optional.empty()
        : Optional.of("the outbox is still sending, or its relay is turned off");
  }

  /** Moves the clock of the timers forward, and then waits as {@link #awaitIdle()} does. */
  public void advance(Duration time) {
    awaitIdle();
    clockOffset = clockOffset.plus(time);
    awaitIdle();
  }

  /**
   * Returns the messages that this test has published to a topic so far, in the order of sending.
   */
  public List<Message> published(String topic) {
    return broker.published().stream()
        .filter(one -> one.topic().equals(topic))
        .map(EmbeddedBroker.Published::message)
        .map(
            sent ->
                Message.builder(topic, sent.id(), sent.body())
                    .attributes(sent.attributes())
                    .attributeTypes(sent.attributeTypes())
                    .codec(json)
                    .build())
        .toList();
  }

  /** Returns the bodies of those messages, read with the application's mapper. */
  public <T> List<T> published(String topic, Class<T> type) {
    return published(topic).stream().map(message -> message.json(type)).toList();
  }

  /**
   * Returns the messages that have moved to the store's {@code failed} during this test, up to
   * 1,000.
   */
  public List<FailedMessage> failed() {
    FailedLog log =
        InboxStore.of(
                store.orElseThrow(
                    () -> new IllegalStateException("only a store keeps failed messages")))
            .failedLog();
    return log.page(FailedHead.placeOf(testStart), MAX_FAILED).stream()
        .flatMap(head -> log.get(head.key()).stream())
        .toList();
  }

  /** Lets the test's work end, and drops its timers, so that neither turns up in the next test. */
  void reset() {
    broker.clear();
    workAfter(RESET_TIMEOUT)
        .ifPresent(work -> LogContext.LOG.warn("the next test starts, though {}", work));
    store.ifPresent(one -> dropTimers(StoreOutbox.of(one).log().timers()));
    broker.clear();
    clockOffset = Duration.ZERO;
    testStart = Instant.now();
  }

  /** Timers that were set before the test belong to someone else. */
  private void dropTimers(TimerLog timers) {
    long first = ChronoUnit.MICROS.between(Instant.EPOCH, testStart);
    timers
        .pagesAfter(null)
        .map(
            page ->
                page.stream().filter(timer -> timer.order() >= first).map(Timer::emptied).toList())
        .filter(own -> !own.isEmpty())
        .forEach(timers::fire);
  }
}
