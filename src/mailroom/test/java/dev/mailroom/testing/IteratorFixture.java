package dev.mailroom.testing;

import static dev.mailroom.testing.Eventually.eventually;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.awaitility.core.ThrowingRunnable;

/** Records the runs of an iterator, and lets a test hold each run for as long as it likes. */
public abstract class IteratorFixture {
  protected final ManualClock clock = new ManualClock();
  protected final RecordedLog log = new RecordedLog();

  /** What the loop gave to its error listener. */
  protected final List<Throwable> errors = new CopyOnWriteArrayList<>();

  /** Each message that the iterator got. */
  protected final List<Message> started = new CopyOnWriteArrayList<>();

  /** The body of each message for which the iterator returned. */
  protected final List<String> done = new CopyOnWriteArrayList<>();

  private final Map<String, CountDownLatch> gates = new ConcurrentHashMap<>();
  private volatile boolean allOpen;

  protected MessageIterator recording(MessageIterator iterator) {
    return message -> {
      clock.watchThisThread();
      started.add(message);
      iterator.handle(message);
      done.add(message.body());
    };
  }

  /** Waits until the assertion holds, and checks that it still does once the loop is idle. */
  protected void settles(ThrowingRunnable assertion) {
    eventually(
        () -> {
          assertion.run();
          clock.awaitIdle();
          assertion.run();
        });
  }

  protected List<String> startedBodies() {
    return started.stream().map(Message::body).toList();
  }

  /** How many runs this message has had, the present one included. */
  protected long tries(Message message) {
    return startedBodies().stream().filter(message.body()::equals).count();
  }

  /** Blocks until the test lets this body go. */
  protected void block(Message message) throws InterruptedException {
    CountDownLatch gate = gate(message.body());
    if (!allOpen) {
      gate.await();
    }
  }

  protected void letGo(String body) {
    gate(body).countDown();
  }

  protected void letAllGo() {
    allOpen = true;
    gates.values().forEach(CountDownLatch::countDown);
  }

  private CountDownLatch gate(String body) {
    return gates.computeIfAbsent(body, unused -> new CountDownLatch(1));
  }
}
