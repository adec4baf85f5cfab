package dev.mailroom.sqs;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.memory.Event;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.RecordedLog;
import dev.mailroom.testing.TestQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;

/** Runs processors on a real queue, and records what they do. */
abstract class ProcessorFixture {
  final SettableClock clock = new SettableClock();
  final RecordedLog log = new RecordedLog();
  final List<Throwable> errors = new CopyOnWriteArrayList<>();

  /** Each message that the iterator got, and the body of each for which it returned. */
  final List<Message> started = new CopyOnWriteArrayList<>();

  final List<String> done = new CopyOnWriteArrayList<>();
  TestQueue queue = TestQueue.standard();

  private final Map<String, CountDownLatch> gates = new ConcurrentHashMap<>();
  private final List<SqsProcessor> processors = new ArrayList<>();
  private volatile boolean allOpen;

  SqsConfig.Builder config() {
    return queue.config().clock(clock).logger(log.logger());
  }

  /** For tests that move the clock, which must not end the leases. */
  SqsConfig.Builder longLeases() {
    return config().visibilityTimeout(Duration.ofHours(12));
  }

  SqsProcessor start(SqsConfig.Builder config, MessageIterator iterator) {
    SqsProcessor processor =
        SqsProcessor.create(
            message -> {
              started.add(message);
              iterator.handle(message);
              done.add(message.body());
            },
            config.build());
    processors.add(processor);
    processor.onError(errors::add);
    processor.startProcessingQueue();
    return processor;
  }

  /** Gives the loop a store whose failed messages go to the test. */
  SqsConfig.Builder withStore(SqsConfig.Builder config, Consumer<FailedMessage> onFailed) {
    MemoryStore store =
        new MemoryStore(
            event -> {
              if (event instanceof Event.Failed failed) {
                onFailed.accept(failed.message());
              }
            });
    return config.inbox(Inbox.of(store, "w", (message, changes) -> {}));
  }

  List<String> startedBodies() {
    return started.stream().map(Message::body).toList();
  }

  long tries(Message message) {
    return startedBodies().stream().filter(message.body()::equals).count();
  }

  /** Blocks until the test lets this body go. */
  void block(Message message) throws InterruptedException {
    CountDownLatch gate = gate(message.body());
    if (!allOpen) {
      gate.await();
    }
  }

  void letGo(String body) {
    gate(body).countDown();
  }

  void letAllGo() {
    allOpen = true;
    gates.values().forEach(CountDownLatch::countDown);
  }

  private CountDownLatch gate(String body) {
    return gates.computeIfAbsent(body, unused -> new CountDownLatch(1));
  }

  @AfterEach
  void closeProcessors() {
    letAllGo();
    processors.forEach(SqsProcessor::close);
  }
}
