package dev.mailroom.test;

import static dev.mailroom.test.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Source.Delivery;
import dev.mailroom.spi.Source.Hold;
import dev.mailroom.spi.Source.Result;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/**
 * The tests that every {@link Source} must pass. They cover what the consumer loop relies on:
 * leases, receive counts, stale handles, counting and redrives. They wait for real leases to end,
 * which takes about six seconds in all.
 *
 * <pre>{@code
 * class MemoryTopicTest implements SourceConformance {
 *   private MemoryTopic topic;
 *
 *   public Source open(Duration lease) {
 *     topic = new MemoryTopic(InstantSource.system(), lease);
 *     return topic.source("topic", "channel");
 *   }
 *
 *   public void add(String... bodies) {
 *     topic.send(bodies);
 *   }
 * }
 * }</pre>
 */
public interface SourceConformance {
  /**
   * Opens an empty source. Each test calls this once, and most do not close the source, so close it
   * in an {@code @AfterEach} method if it holds threads or connections.
   *
   * @param lease how long a receive hides a message, from one second to one minute
   * @return a source whose {@link Source#receive} returns at once when it has nothing
   */
  Source open(Duration lease);

  /** Adds messages to the open source, and returns once a single receive would get them all. */
  void add(String... bodies);

  /**
   * Three bodies that the source must deliver unchanged. Override this if the source cannot hold
   * every text, for example because it holds only JSON objects.
   */
  default List<String> awkwardBodies() {
    return List.of("{\"$date\":\"$$NOW\",\"a.b\":1234567890123456789}", "not json", "żółć 🙂");
  }

  @Test
  default void deliversBodiesAsSentAndNoMoreThanAsked() {
    Source source = open(Duration.ofMinutes(1));
    add(awkwardBodies().toArray(String[]::new));

    List<Delivery> deliveries = new ArrayList<>(source.receive(2));
    assertThat(deliveries).hasSize(2);
    deliveries.addAll(source.receive(2));

    assertThat(deliveries)
        .extracting(delivery -> delivery.message().body())
        .containsExactlyInAnyOrderElementsOf(awkwardBodies());
  }

  @Test
  default void isEmptyOnlyOnceAHeldMessageIsAcknowledged() {
    Source source = open(Duration.ofMinutes(1));
    add("a");
    Delivery delivery = source.receive(1).get(0);

    assertThat(source.receive(1)).isEmpty();
    assertThat(source.isEmpty()).isFalse();
    assertThat(source.acknowledge(List.of(delivery.handle()))).containsExactly(Result.DONE);
    eventually(() -> assertThat(source.isEmpty()).isTrue());
  }

  @Test
  default void deliversAReleasedMessageAgainUnderTheSameId() {
    Source source = open(Duration.ofMinutes(1));
    add("a");
    Delivery first = source.receive(1).get(0);

    source.release(List.of(new Hold(first.handle(), Duration.ZERO)));
    Delivery second = source.receive(1).get(0);

    assertThat(second.sourceId()).isEqualTo(first.sourceId());
    assertThat(second.message().id()).isEqualTo(first.message().id());
    assertThat(second.message().sentAt()).isEqualTo(first.message().sentAt());
    assertThat(List.of(first.message().receiveCount(), second.message().receiveCount()))
        .containsExactly(1, 2);
  }

  @Test
  default void bringsBackOnlyTheMessageWhoseLeaseWasNotExtended() {
    Source source = open(Duration.ofSeconds(2));
    add("a", "b");
    List<Delivery> held = source.receive(2);

    source.extend(List.of(new Hold(held.get(0).handle(), Duration.ofMinutes(1))));
    List<Delivery> again = new ArrayList<>();
    eventually(() -> assertThat(again.addAll(source.receive(2))).isTrue());

    assertThat(again).extracting(Delivery::sourceId).containsExactly(held.get(1).sourceId());
  }

  @Test
  default void answersForEachEntryWhenOneHandleIsStale() {
    Source source = open(Duration.ofMinutes(1));
    add("a", "b");
    List<Delivery> held = source.receive(2);
    source.acknowledge(List.of(held.get(0).handle()));

    List<Result> results =
        source.extend(
            held.stream().map(one -> new Hold(one.handle(), Duration.ofMinutes(1))).toList());

    assertThat(results).containsExactly(Result.STALE, Result.DONE);
  }

  @Test
  default void countsWhatWaitsAndWhatIsHeld() {
    Source source = open(Duration.ofMinutes(1));
    add("a", "b", "c");
    source.receive(1);

    assertThat(source.depth()).isEqualTo(new Source.Depth(2, 1));
  }

  @Test
  default void keepsAReleasedMessageHiddenForLongerThanALease() {
    Source source = open(Duration.ofSeconds(1));
    add("a", "b");
    List<Delivery> held = source.receive(2);
    source.release(List.of(new Hold(held.get(0).handle(), Duration.ofMinutes(1))));

    List<Delivery> again = new ArrayList<>();
    eventually(() -> assertThat(again.addAll(source.receive(2))).isTrue());

    assertThat(again).extracting(Delivery::sourceId).containsExactly(held.get(1).sourceId());
  }

  @Test
  default void letsNoEarlierHolderTakeAMessageBack() {
    Source source = open(Duration.ofMinutes(1));
    add("a");
    String first = source.receive(1).get(0).handle();
    source.release(List.of(new Hold(first, Duration.ZERO)));
    assertThat(source.receive(1)).hasSize(1);

    assertThat(source.extend(List.of(new Hold(first, Duration.ZERO))))
        .containsExactly(Result.STALE);
    assertThat(source.receive(1)).isEmpty();
  }

  @Test
  default void runsOneIteratorThroughARetryAndARunThatOutlastsTheLease() {
    Source source = open(Duration.ofSeconds(2));
    add("a", "b", "c");
    AtomicInteger runs = new AtomicInteger();
    List<Message> done = new CopyOnWriteArrayList<>();
    MessageIterator iterator =
        message -> {
          int run = runs.incrementAndGet();
          if (run == 1) {
            throw new IllegalStateException();
          }
          Thread.sleep(run == 2 ? 3000 : 0);
          done.add(message);
        };

    try (ConsumerLoop loop =
        new ConsumerLoop(
            source, iterator, LoopOptions.builder().retryDelays(Duration.ZERO).build())) {
      loop.start();
      eventually(() -> assertThat(loop.isDrained()).isTrue());
    }

    assertThat(done).extracting(Message::id).hasSize(3).doesNotHaveDuplicates();
    assertThat(done).extracting(Message::receiveCount).containsOnly(1);
  }

  @Test
  default void deliversATicketWithItsAttributes() {
    Source source = open(Duration.ofMinutes(1));
    source.redrive(
        List.of(new Publisher.Outgoing("1", null, "{}", Map.of("mailroom.redrive", "key"))));

    Delivery ticket = source.receive(1).get(0);

    assertThat(ticket.message().attributes()).isEqualTo(Map.of("mailroom.redrive", "key"));
    assertThat(source.extend(List.of(new Hold(ticket.handle(), Duration.ofMinutes(1)))))
        .containsExactly(Result.DONE);
    source.acknowledge(List.of(ticket.handle()));
    eventually(() -> assertThat(source.isEmpty()).isTrue());
  }
}
