package dev.mailroom.sqs;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.spi.Source;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.HttpProxy.Fault;
import dev.mailroom.testing.TestSqs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageRequest;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageResponse;

class IntakeTest extends ProcessorFixture {
  @Test
  void handlesAndDeletesEveryMessageWithinItsConcurrency() {
    List<String> bodies = queue.sendNumbered(200);
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();

    start(
        config().concurrency(7),
        message -> {
          most.accumulateAndGet(running.incrementAndGet(), Math::max);
          Thread.sleep(5);
          running.decrementAndGet();
        });

    eventually(() -> assertThat(queue.size()).isZero());
    assertThat(done).containsExactlyInAnyOrderElementsOf(bodies);
    assertThat(most).hasValue(7);
  }

  @Test
  void leavesToOtherReplicasWhatItCannotStart() {
    queue.sendNumbered(100);

    start(config().concurrency(3), this::block);

    steadily(() -> assertThat(queue.hidden()).isEqualTo(3));
  }

  @Test
  void refillsASlotAsSoonAsItFreesAndTakesNoMoreWhenRunsAreLong() {
    queue.sendNumbered(100);
    start(longLeases(), this::block);
    eventually(() -> assertThat(started).hasSize(10));
    clock.advance(ofSeconds(30));

    startedBodies().subList(0, 4).forEach(this::letGo);

    steadily(() -> assertThat(List.of(started.size(), queue.hidden())).containsExactly(14, 10));
  }

  @Test
  void countsATicketAsTheMessageThatItStandsFor() {
    MemoryTopic topic = new MemoryTopic();
    topic.publish(
        IntStream.range(0, 500)
            .mapToObj(
                n ->
                    new Publisher.Outgoing(
                        "" + n, null, "{}", Map.of(dev.mailroom.Message.STANDS_FOR, "9999999")))
            .toList());
    Source source = topic.source("t", "c");
    CountDownLatch end = new CountDownLatch(1);
    try (ConsumerLoop loop =
        new ConsumerLoop(
            source, message -> end.await(), LoopOptions.builder().concurrency(500).build())) {
      loop.start();
      steadily(
          () ->
              assertThat(source.depth().inFlight())
                  .isBetween(1L, 10 + Runtime.getRuntime().maxMemory() / 32 / 9_999_999));
      end.countDown();
    }
  }

  @Test
  void receivesAheadWhileQuickRunsFillEverySlot() {
    queue.sendNumbered(200);

    start(
        config().concurrency(2),
        message -> {
          if (done.size() >= 50) {
            block(message);
          }
        });

    steadily(
        () -> {
          assertThat(started.size() - done.size()).isEqualTo(2);
          assertThat(queue.hidden()).isBetween(3, 26);
        });
  }

  @Test
  void finishesNewMessagesWhileOneBlocksAfterAnEmptyPoll() {
    FaultyClient client = new FaultyClient();
    queue.send("stuck");
    start(
        config().client(client),
        message -> {
          if (message.body().equals("stuck")) {
            block(message);
          }
        });
    eventually(() -> assertThat(client.receives).hasSizeGreaterThan(2));

    List<String> bodies = queue.sendNumbered(50);

    eventually(() -> assertThat(done).containsExactlyInAnyOrderElementsOf(bodies));
  }

  @Test
  void losesNoCapacityToUndecodableBodies() {
    queue.send("<", "<<", "<<<", "<<<<", "<<<<<");
    start(config().concurrency(2), Message::json);
    eventually(() -> assertThat(started).hasSize(5));

    queue.send("{}");

    eventually(() -> assertThat(done).containsExactly("{}"));
    eventually(() -> assertThat(queue.size()).isEqualTo(5));
  }

  @Test
  void asksWithItsOptionsAndKeepsOnePollOnAnIdleQueue() {
    FaultyClient client = new FaultyClient();

    start(
        config()
            .client(client)
            .concurrency(100)
            .maxMessages(4)
            .waitTime(ofSeconds(2))
            .visibilityTimeout(ofSeconds(45))
            .attributeNames("SenderId"),
        message -> {});

    steadily(() -> assertThat(client.receives).hasSize(1));
    ReceiveMessageRequest request = client.receives.get(0);
    assertThat(
            List.of(
                request.maxNumberOfMessages(),
                request.waitTimeSeconds(),
                request.visibilityTimeout()))
        .containsExactly(4, 2, 45);
    assertThat(request.messageSystemAttributeNamesAsStrings())
        .containsExactlyInAnyOrder(
            "SenderId",
            "ApproximateReceiveCount",
            "SentTimestamp",
            "MessageGroupId",
            "SequenceNumber",
            "AWSTraceHeader");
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
  void backsOffWhileReceivesFailAndThenGoesOn() {
    AtomicBoolean broken = new AtomicBoolean(true);
    AtomicInteger failures = new AtomicInteger();
    FaultyClient client =
        new FaultyClient() {
          @Override
          public ReceiveMessageResponse receiveMessage(ReceiveMessageRequest request) {
            if (broken.get()) {
              failures.incrementAndGet();
              throw SdkClientException.create("no route to host\nx-amz-security-token:secret");
            }
            return super.receiveMessage(request);
          }
        };
    queue.send("a");
    start(longLeases().client(client), message -> {});

    // Only a wait that has grown stays quiet this long.
    AtomicInteger seen = new AtomicInteger();
    steadily(
        () -> assertThat(seen.getAndSet(failures.get())).isPositive().isEqualTo(failures.get()));
    broken.set(false);
    clock.advance(ofSeconds(10));

    eventually(() -> assertThat(done).containsExactly("a"));
    assertThat(failures).hasValueBetween(2, 8);
    eventually(() -> assertThat(log.entries()).hasSize(2));
    assertThat(log.text()).contains("no route to host", "works again").doesNotContain("secret");
  }

  @Test
  void goesOnAfterAReceiveThatIsNeverAnswered() throws Exception {
    try (HttpProxy proxy = new HttpProxy(TestSqs.ENDPOINT, Duration.ZERO);
        SqsClient client = TestSqs.client(proxy.endpoint())) {
      proxy.inject(
          action ->
              action.equals("ReceiveMessage") && proxy.requests(action) == 1
                  ? Fault.HANG
                  : Fault.NONE);
      queue.send("a");

      SqsProcessor processor =
          start(
              config().client(client).waitTime(ofSeconds(0)).requestTimeout(ofSeconds(2)),
              message -> {});

      eventually(() -> assertThat(done).containsExactly("a"));
      eventually(() -> assertThat(log.text()).contains("receiving failed", "2000 millis"));
      processor.close();
    }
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
