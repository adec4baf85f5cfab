package dev.mailroom.cli.internal.demo;

import dev.mailroom.Publisher;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.Json;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.helpers.NOPLogger;

/**
 * A shop that runs in memory, just after an incident. Two causes of its failures have been fixed,
 * so a redrive clears them. The third is a typo in one order, which takes an edit.
 */
public final class SampleShop implements Deployment, AutoCloseable {
  private static final int FIRST_ORDER = 1000;
  private static final int INCIDENT_ORDERS = 400;
  private static final int ORDER_WITH_A_TYPO = 1234;
  private static final List<String> CUSTOMERS = List.of("ada", "bo", "chen", "dara", "emil");

  private final MemoryStore store = new MemoryStore();
  private final Map<String, Transport> transports = new LinkedHashMap<>();
  private final List<Worker> workers = new ArrayList<>();
  private final AtomicInteger nextOrder = new AtomicInteger(FIRST_ORDER);
  private final ScheduledExecutorService customers = Executors.newSingleThreadScheduledExecutor();
  private final SampleWorkers code = new SampleWorkers();
  private final Topology.Builder builder = Topology.builder(store);
  private final Topology topology;

  /** A topic that accepts nothing, so that its records stay in the outbox. */
  private record Unreachable() implements Transport, Publisher {
    @Override
    public Publisher publisher() {
      return this;
    }

    @Override
    public Source source(String topic, String channel) {
      throw new IllegalArgumentException("nothing reads " + topic);
    }

    @Override
    public Optional<String> objection(Outgoing message) {
      return Optional.empty();
    }

    @Override
    public Receipt publish(List<Outgoing> messages) {
      return new Receipt(List.of(), "the supplier's queue denies access");
    }
  }

  public SampleShop() {
    List.of("orders", "invoices", "reminders")
        .forEach(name -> transports.put(name, new MemoryTopic()));
    transports.put("supplier", new Unreachable());
    transports.forEach(builder::topic);
    add("billing", code::bill, "orders", List.of("invoices", "reminders"), List.of());
    add("warehouse", code::pick, "orders", List.of("supplier"), List.of(Target.named("picks")));
    add("accounts", code::book, "invoices", List.of(), List.of(Target.named("ledger")));
    topology = builder.build();
  }

  private void add(
      String name,
      InboxIterator iterator,
      String from,
      List<String> publishes,
      List<Target> writes) {
    LoopOptions options =
        LoopOptions.builder().retryDelays(Duration.ZERO).logger(NOPLogger.NOP_LOGGER).build();
    builder.worker(dev.mailroom.worker.Worker.of(name, iterator).from(from).options(options));
    workers.add(new Worker(name, List.of(new Subscription(from, name)), publishes, writes));
  }

  /** Plays the incident, and then places an order every few seconds. */
  @SuppressWarnings("FutureReturnValueIgnored") // Closing the shop ends the task.
  public void open() throws InterruptedException {
    for (int i = 0; i < INCIDENT_ORDERS; i++) {
      placeOrder();
    }
    topology.start();
    while (isBillingBusy()) {
      Thread.sleep(20);
    }
    code.repaired = true;
    customers.scheduleWithFixedDelay(this::placeOrder, 1, 3, TimeUnit.SECONDS);
  }

  private boolean isBillingBusy() {
    Source.Depth depth = transport("orders").source("orders", "billing").depth();
    return depth.waiting() + depth.inFlight() > 0;
  }

  private void placeOrder() {
    int number = nextOrder.getAndIncrement();
    SampleWorkers.Order order =
        new SampleWorkers.Order(
            String.valueOf(number),
            CUSTOMERS.get(number % CUSTOMERS.size()) + "@example.com",
            number % 67 == 0 ? "kettle" : number % 3 == 0 ? "tea" : "mug",
            number == ORDER_WITH_A_TYPO ? "1O" : String.valueOf(1 + number % 4),
            number % 7 == 0 ? "CHF" : "EUR");
    String body = Json.text(Json.mapper(), order);
    var message =
        new Publisher.Outgoing(UUID.randomUUID().toString(), null, body, Map.of("shop", "web"));
    transport("orders").publisher().publish(List.of(message)).orThrow();
  }

  @Override
  public InboxStore store() {
    return store;
  }

  @Override
  public List<Topic> topics() {
    return transports.keySet().stream()
        .map(name -> new Topic(name, "in memory", channelsOf(name)))
        .toList();
  }

  private List<String> channelsOf(String topic) {
    return workers.stream()
        .flatMap(worker -> worker.reads().stream())
        .filter(one -> one.topic().equals(topic))
        .map(Subscription::channel)
        .toList();
  }

  @Override
  public List<Worker> workers() {
    return List.copyOf(workers);
  }

  @Override
  public Transport transport(String topic) {
    return Objects.requireNonNull(transports.get(topic(topic).name()));
  }

  @Override
  public void close() {
    customers.shutdownNow();
    topology.close();
  }
}
