package dev.mailroom.lambda;

import static dev.mailroom.lambda.TestEvents.reported;
import static dev.mailroom.lambda.TestEvents.sqsEvent;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.services.lambda.runtime.events.SQSBatchResponse;
import com.amazonaws.services.lambda.runtime.events.SQSBatchResponse.BatchItemFailure;
import com.amazonaws.services.lambda.runtime.events.SQSEvent;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.RetryAfter;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.Destination;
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
  void runsRecordsSideBySideAndReportsThoseThatFail() {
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
  void reportsAFailedMessageAndTheRestOfItsGroupWhileOtherGroupsComplete() {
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
  void startsNothingNearTheDeadlineAndReportsOnlyWhatIsUnfinished() {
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
  void retriesInsideTheInvocationAndThenStoresTheMessageInFailed() {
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
  void reportsARetryThatDoesNotFitInsteadOfWaitingForIt() {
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
  void reportsEverythingAfterOneTryInAnOutage() {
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
  void sendsWhatItCommittedBeforeItAnswersAndFailsNothingIfThatDoesNotWork() {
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
  void takesItsDeadlineFromTheContext() {
    SqsEventHandler handler =
        new SqsEventHandler(
            message -> clock.advance(ofMillis(8500)), config.concurrency(1).build());
    SQSEvent event = sqsEvent("q", List.of("a", "b"));

    assertThat(
            handler.handleRequest(event, TestEvents.context(ofSeconds(10))).getBatchItemFailures())
        .containsExactly(new BatchItemFailure("id-1"));
    assertThat(handler.handleRequest(event, null).getBatchItemFailures()).isEmpty();
  }

  @Test
  void startsNothingWhenNoTimeIsLeft() {
    SqsEventHandler handler = new SqsEventHandler(message -> done.add(message.body()));

    SQSBatchResponse response =
        handler.handleRequest(sqsEvent("q", List.of("a")), TestEvents.context(ofSeconds(0)));

    assertThat(response.getBatchItemFailures()).containsExactly(new BatchItemFailure("id-0"));
    assertThat(done).isEmpty();
  }

  @Test
  void handlesTheLargestBatch() {
    AtomicInteger count = new AtomicInteger();
    SqsEventHandler handler = new SqsEventHandler(message -> count.incrementAndGet());

    assertThat(reported(handler, sqsEvent("q", Collections.nCopies(10_000, "a")))).isEmpty();
    assertThat(count).hasValue(10_000);
  }

  @ParameterizedTest
  @CsvSource({"hang, 3, 0", "hang, 4, 1", "fail, 3, 0", "fail, 4, 1"})
  void storesInFailedAMessageThatNeverGetsThroughItsAttempts(String how, int receives, int failed) {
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
            config.build());
    SQSEvent event = sqsEvent("q", List.of("a"));
    event.getRecords().get(0).getAttributes().put("ApproximateReceiveCount", "" + receives);

    assertThat(reported(handler, event)).hasSize(1 - failed);
    assertThat(store.failed(5)).hasSize(failed);
  }

  @Test
  void alsoSendsWhatTheIteratorAddedToTheOutboxItself() {
    MemoryStore store = new MemoryStore();
    Destination out = new Destination();
    store.outbox().addTopic("out", out);

    handle("q", List.of("a"), message -> store.addToOutbox("out", "k", 1));

    assertThat(out.bodies()).containsExactly("1");
  }

  private List<String> handle(String queue, List<String> bodies, MessageIterator iterator) {
    SqsEventHandler handler =
        new SqsEventHandler(
            message -> {
              iterator.handle(message);
              done.add(message.body());
            },
            config.build());
    return reported(handler, sqsEvent(queue, bodies));
  }
}
