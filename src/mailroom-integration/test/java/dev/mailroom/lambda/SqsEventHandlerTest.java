package dev.mailroom.lambda;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.RetryAfter;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.Destination;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqsEventHandlerTest {
  private final SettableClock clock = new SettableClock();
  private final LambdaConfig.Builder config = LambdaConfig.builder().clock(clock);
  private final List<String> done = new CopyOnWriteArrayList<>();

  @Test
  void runsRecordsSideBySideAndReportsThoseThatFail() throws IOException {
    CyclicBarrier all = new CyclicBarrier(3);

    List<String> reported =
        handle(
            "q",
            List.of("a", "bad", "c"),
            message -> {
              all.await();
              if (message.body().equals("bad")) {
                throw new IllegalStateException();
              }
            });

    assertThat(reported).containsExactly("id-1");
  }

  @Test
  void reportsAFailedMessageAndTheRestOfItsGroupWhileOtherGroupsComplete() throws IOException {
    List<String> reported =
        handle(
            "q.fifo",
            List.of("A1", "A2", "B1", "B2"),
            message -> {
              if (message.body().equals("A1")) {
                throw new IllegalStateException();
              }
            });

    assertThat(reported).containsExactly("id-0", "id-1");
    assertThat(done).containsExactly("B1", "B2");
  }

  @Test
  void startsNothingNearTheDeadlineAndReportsOnlyWhatIsUnfinished() throws IOException {
    config.concurrency(1);

    List<String> reported =
        handle(
            "q",
            List.of("a", "slow", "never"),
            message -> {
              if (message.body().equals("slow")) {
                clock.advance(ofSeconds(56));
              }
            });

    assertThat(reported).containsExactly("id-2");
    assertThat(done).containsExactly("a", "slow");
  }

  @Test
  void interruptsARunThatWouldOutlastTheDeadline() throws Exception {
    CountDownLatch interrupted = new CountDownLatch(1);

    List<String> reported =
        handle(
            "q.fifo",
            List.of("A1", "A2", "A3"),
            message -> {
              if (message.body().equals("A2")) {
                clock.advance(ofMillis(57_600));
                try {
                  new CountDownLatch(1).await();
                } catch (InterruptedException e) {
                  interrupted.countDown();
                }
              }
            });

    assertThat(reported).containsExactly("id-1", "id-2");
    assertThat(interrupted.await(30, TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void retriesInsideTheInvocationAndThenStoresTheMessageInFailed() throws IOException {
    MemoryStore store = new MemoryStore();
    config.retryDelays(ofMillis(1), ofMillis(1));

    List<String> reported =
        handle(
            "q",
            List.of("a"),
            Inbox.of(
                store,
                "w",
                (message, changes) -> {
                  throw new IllegalStateException();
                }));

    assertThat(reported).isEmpty();
    assertThat(store.failed(5)).singleElement().extracting(FailedMessage::attempts).isEqualTo(3);
  }

  @Test
  void reportsARetryThatDoesNotFitInsteadOfWaitingForIt() throws IOException {
    assertThat(
            handle(
                "q",
                List.of("a"),
                message -> {
                  throw new RetryAfter(ofMinutes(2));
                }))
        .containsExactly("id-0");
  }

  @Test
  void reportsEverythingAfterOneTryInAnOutage() throws IOException {
    AtomicInteger tries = new AtomicInteger();
    config.concurrency(1);

    List<String> reported =
        handle(
            "q",
            List.of("a", "b", "c"),
            message -> {
              tries.incrementAndGet();
              throw new Outage("down");
            });

    assertThat(reported).containsExactly("id-0", "id-1", "id-2");
    assertThat(tries).hasValue(1);
  }

  @Test
  void sendsWhatItCommittedBeforeItAnswersAndFailsNothingIfThatDoesNotWork() throws IOException {
    MemoryStore store = new MemoryStore();
    Destination out = new Destination();
    out.refuse(message -> "b".equals(message.key()));
    store.outbox().addTopic("out", out);

    List<String> reported =
        handle(
            "q",
            List.of("a", "b"),
            Inbox.of(store, "w", (message, changes) -> changes.publish("out", message.body(), 1)));

    assertThat(reported).isEmpty();
    assertThat(out.messages()).extracting(Publisher.Outgoing::key).containsExactly("a");
    assertThat(store.outbox().isEmpty()).isFalse();
  }

  @Test
  void handlesTheLargestBatch() throws IOException {
    AtomicInteger count = new AtomicInteger();
    SqsEventHandler handler = new SqsEventHandler(message -> count.incrementAndGet()) {};

    assertThat(
            Events.reported(
                Events.invoke(
                    handler, Events.sqs("q", Collections.nCopies(10_000, "a")), ofMinutes(1))))
        .isEmpty();
    assertThat(count).hasValue(10_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {}                                             | the event has no Records
      {"Records": null}                              | the event has no Records
      {"records": []}                                | the event has no Records
      {"Records": [{"eventSource": "aws:dynamodb"}]} | eventSource is not aws:sqs
      {"Records": [{"eventSource": "aws:sqs"}]}      | a record has no
      secret                                         | the event is not JSON
      """)
  void answersAnEventOfAnotherKindWithAnError(String event, String error) {
    assertThatThrownBy(
            () -> Events.invoke(new SqsEventHandler(message -> {}) {}, event, ofMinutes(1)))
        .hasMessageContaining(error)
        .hasNoCause();
  }

  @ParameterizedTest
  @CsvSource({"hang, 3, 0", "hang, 4, 1", "fail, 3, 0", "fail, 4, 1"})
  void storesInFailedAMessageThatNeverGetsThroughItsAttempts(String how, int receives, int failed)
      throws IOException {
    MemoryStore store = new MemoryStore();
    CountDownLatch never = new CountDownLatch(1);
    SqsEventHandler handler =
        new SqsEventHandler(
            Inbox.of(
                store,
                "w",
                (message, changes) -> {
                  // In steps, as the loop counts a run's time tick by tick.
                  for (int step = 0; step < 108; step++) {
                    clock.advance(ofMillis(500));
                    Thread.sleep(2);
                  }
                  if (how.equals("hang")) {
                    clock.advance(ofMillis(3300));
                    never.await();
                  }
                  throw new IllegalStateException();
                }),
            config.build()) {};
    String event =
        Events.sqs("q", List.of("a"))
            .replace(
                "\"SentTimestamp\"",
                "\"ApproximateReceiveCount\":\"" + receives + "\",\"SentTimestamp\"");

    assertThat(Events.reported(Events.invoke(handler, event, ofMinutes(1)))).hasSize(1 - failed);
    assertThat(store.failed(5)).hasSize(failed);
  }

  @Test
  void alsoSendsWhatTheIteratorAddedToTheOutboxItself() throws IOException {
    MemoryStore store = new MemoryStore();
    Destination out = new Destination();
    store.outbox().addTopic("out", out);

    handle("q", List.of("a"), message -> store.addToOutbox("out", "k", 1));

    assertThat(out.bodies()).containsExactly("1");
  }

  private List<String> handle(String queue, List<String> bodies, MessageIterator iterator)
      throws IOException {
    SqsEventHandler handler =
        new SqsEventHandler(
            message -> {
              iterator.handle(message);
              done.add(message.body());
            },
            config.build()) {};
    return Events.reported(Events.invoke(handler, Events.sqs(queue, bodies), ofMinutes(1)));
  }
}
