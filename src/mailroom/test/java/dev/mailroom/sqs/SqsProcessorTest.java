package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.consume.Stalled;
import dev.mailroom.consume.State;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageRequest;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageResponse;

/** The processor from end to end. The package {@code consume} tests the loop's rules in detail. */
class SqsProcessorTest extends ProcessorFixture {
  @Test
  void keepsRunningAndWaitingMessagesHiddenPastTheirVisibility() {
    AtomicInteger deliveries = new AtomicInteger();
    FaultyClient client =
        new FaultyClient() {
          @Override
          public ReceiveMessageResponse receiveMessage(ReceiveMessageRequest request) {
            ReceiveMessageResponse response = super.receiveMessage(request);
            deliveries.addAndGet(response.messages().size());
            return response;
          }
        };
    queue = TestQueue.fifo();
    queue.send("A1", "A2", "A3");
    start(config().client(client).visibilityTimeout(ofSeconds(3)), this::block);

    // A heartbeat comes when half of the visibility is left.
    eventually(() -> assertThat(client.changes).hasSizeGreaterThanOrEqualTo(3));
    letAllGo();

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(deliveries).hasValue(3);
    assertThat(done).containsExactly("A1", "A2", "A3");
    assertThat(client.changes.get(0).entries()).hasSize(3);
  }

  @Test
  void getsAFailedMessageAndTheRestOfItsGroupAgainWhenTheVisibilityEnds() {
    queue = TestQueue.fifo();
    queue.send("A1", "A2", "B1");

    start(
        config().visibilityTimeout(ofSeconds(2)),
        message -> {
          if (message.body().equals("A1") && message.receiveCount() == 1) {
            throw new IllegalStateException();
          }
        });

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(done).containsExactly("B1", "A1", "A2");
    assertThat(started)
        .extracting(message -> message.body() + "#" + message.receiveCount())
        .containsExactlyInAnyOrder("A1#1", "B1#1", "A1#2", "A2#2");
  }

  @Test
  void keepsEveryGroupInOrderAcrossReplicasAndRetries() {
    Random random = new Random(7);
    List<String> bodies =
        IntStream.range(0, 100).mapToObj(i -> (char) ('A' + random.nextInt(4)) + "" + i).toList();
    queue = TestQueue.fifo();
    queue.send(bodies);

    for (int replica = 0; replica < 2; replica++) {
      start(
          config().concurrency(4).retryDelays(ofMillis(1)),
          message -> {
            if (message.body().endsWith("7") && tries(message) == 1) {
              throw new IllegalStateException();
            }
          });
    }

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(started).hasSize(110);
    for (String group : List.of("A", "B", "C", "D")) {
      assertThat(done.stream().filter(body -> body.startsWith(group)))
          .containsExactlyElementsOf(
              bodies.stream().filter(body -> body.startsWith(group)).toList());
    }
  }

  @Test
  void finishesWhatItHoldsAfterAStopAndCanStartAgain() throws Exception {
    queue.sendNumbered(10);
    SqsProcessor processor = start(config().concurrency(3), this::block);
    eventually(() -> assertThat(started).hasSize(3));

    processor.stopAfterCurrentBatch();
    assertThat(processor.state()).isEqualTo(State.STOPPING);
    assertThat(processor.awaitStop(ofMillis(50))).isFalse();
    letAllGo();

    assertThat(processor.awaitStop(ofSeconds(30))).isTrue();
    assertThat(processor.state()).isEqualTo(State.STOPPED);
    assertThat(List.of(done.size(), queue.visible(), queue.hidden())).containsExactly(3, 7, 0);

    processor.startProcessingQueue();
    eventually(() -> assertThat(done).hasSize(10));
  }

  @Test
  void closeWaitsOutALongPollAndHandlesWhatItBrings() throws Exception {
    FaultyClient client = new FaultyClient();
    SqsProcessor processor =
        start(
            config().client(client).waitTime(ofSeconds(20)).shutdownTimeout(ofMinutes(2)),
            message -> {});
    eventually(() -> assertThat(client.receives).hasSize(1));

    Thread closer = new Thread(processor::close);
    closer.start();
    eventually(() -> assertThat(processor.state()).isEqualTo(State.STOPPING));
    queue.send("late");
    closer.join();

    assertThat(done).containsExactly("late");
    assertThat(queue.size()).isZero();
    assertThat(client.receives).hasSize(1);
  }

  @Test
  void closeOnAnInterruptedThreadReleasesWhatIsRunningOrWaiting() {
    queue = TestQueue.fifo();
    queue.send("A1", "A2", "B1");
    SqsProcessor processor =
        start(configOnTheClock().concurrency(2).shutdownTimeout(ofMinutes(5)), this::block);
    eventually(() -> assertThat(started).hasSize(2));

    Thread.currentThread().interrupt();
    processor.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(List.of(queue.visible(), queue.hidden())).containsExactly(3, 0);
    assertThat(processor.state()).isEqualTo(State.STOPPED);
    assertThatIllegalStateException().isThrownBy(processor::startProcessingQueue);
  }

  @Test
  void passesOnAPauseAndTheErrorEvent() {
    queue.send("a");
    SqsProcessor processor = start(configOnTheClock().batchForceThreshold(1), this::block);
    eventually(() -> assertThat(started).hasSize(1));

    processor.pause(ofSeconds(10));
    assertThat(processor.state()).isEqualTo(State.PAUSED);
    clock.advance(ofSeconds(10));
    assertThat(processor.state()).isEqualTo(State.RUNNING);

    clock.advance(ofSeconds(50));
    eventually(() -> assertThat(errors).singleElement().isInstanceOf(Stalled.class));
  }

  @Test
  void findsItsQueueByUrlOrArn() {
    String arn =
        TestSqs.CLIENT
            .getQueueAttributes(
                request -> request.queueUrl(queue.url()).attributeNamesWithStrings("QueueArn"))
            .attributesAsStrings()
            .get("QueueArn");

    for (String name : List.of(queue.url(), arn)) {
      queue.send(name);
      SqsProcessor processor =
          start(
              SqsConfig.forQueue(name).client(TestSqs.CLIENT).waitTime(ofSeconds(0)),
              message -> {});
      eventually(() -> assertThat(done).contains(name));
      processor.close();
    }

    assertThat(started).extracting(Message::topic).containsExactly(queue.name(), queue.name());
  }

  @Test
  void namesAQueueThatDoesNotExist() {
    SqsProcessor processor =
        start(
            SqsConfig.forQueue("absent").client(TestSqs.CLIENT).logger(log.logger()),
            message -> {});

    eventually(() -> assertThat(log.text()).contains("the SQS queue \"absent\" does not exist"));
    assertThatThrownBy(processor::verifyQueue)
        .isInstanceOf(Outage.class)
        .hasMessageContaining("does not exist");
  }
}
