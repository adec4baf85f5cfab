package dev.mailroom.sqs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * How the publisher reads a refusal. ElasticMQ ignores a queue's MaximumMessageSize, so a stub
 * answers as SQS does.
 */
class SqsRefusalsTest {
  private static final Outgoing SMALL = new Outgoing("small", "k", "small");
  private static final Outgoing LARGE = new Outgoing("large", "k", "x".repeat(300_000));

  private final StubSqs sqs = new StubSqs();

  /** With a URL, the publisher need not ask for one. */
  private final Publisher publisher =
      new SqsQueue(SqsConfig.forQueue(sqs.urlOf("orders.fifo")).client(sqs.client()).build())
          .publisher();

  @AfterEach
  void close() {
    sqs.close();
  }

  @Test
  void objectsToAMessageOverTheQueuesOwnLimitAndAsksForThatOnce() {
    sqs.answer("{\"Attributes\":{\"MaximumMessageSize\":\"262144\"}}");

    assertThat(publisher.objection(SMALL)).isEmpty();
    assertThat(sqs.requests()).isZero();
    assertThat(publisher.objection(new Outgoing("1", "k", "x".repeat(200_000)))).isEmpty();
    assertThat(publisher.objection(LARGE).orElseThrow()).contains("orders.fifo takes 1 to 262144");
    assertThat(sqs.requests()).isOne();
  }

  @Test
  void usesTheLimitOfSqsWhenItMayNotAskAndCountsAttributes() {
    sqs.answerError("AccessDenied", "no");
    String body = "x".repeat(1_048_576);

    assertThat(publisher.objection(new Outgoing("1", "k", body))).isEmpty();
    assertThat(publisher.objection(new Outgoing("1", "k", body, Map.of("a", "b")))).isPresent();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void reportsAMessageThatIsTooLongAsRefusedForGood(boolean wholeRequest) {
    if (wholeRequest) {
      answerThatTheRequestIsTooLong();
    } else {
      sqs.answerFailedEntry(
          "InvalidParameterValue",
          "One or more parameters are invalid. Reason: Message must be shorter than 262144 bytes.");
    }

    Receipt receipt = publisher.publish(List.of(LARGE));

    assertThat(receipt.accepted()).isEmpty();
    assertThat(receipt.refused()).containsOnlyKeys("large");
    assertThat(receipt.refused().get("large")).contains("than 262144 bytes");
  }

  @Test
  void blamesNoMessageWhenARequestOfSeveralIsTooLong() {
    answerThatTheRequestIsTooLong();

    assertMayBeSentAgain(publisher.publish(List.of(SMALL, LARGE)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "KMS.DisabledException",
        "AccessDenied",
        "InvalidParameterValue",
        "MissingParameter",
        "NotKnownYet"
      })
  void blamesNoMessageForAnErrorThatMayBeTheQueues(String code) {
    sqs.answerFailedEntry(code, "something else");
    assertMayBeSentAgain(publisher.publish(List.of(SMALL)));

    sqs.answerError(code, "something else");
    assertMayBeSentAgain(publisher.publish(List.of(SMALL)));

    assertThat(sqs.requests()).isEqualTo(2);
  }

  private void answerThatTheRequestIsTooLong() {
    sqs.answerError(
        "com.amazonaws.sqs#BatchRequestTooLong",
        "Batch requests cannot be longer than 262144 bytes.");
  }

  private static void assertMayBeSentAgain(Receipt receipt) {
    assertThat(receipt.accepted()).isEmpty();
    assertThat(receipt.problem()).isNotNull();
    assertThat(receipt.refused()).isEmpty();
  }
}
