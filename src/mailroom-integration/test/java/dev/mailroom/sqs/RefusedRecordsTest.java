package dev.mailroom.sqs;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Reject;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.HttpProxy.Answer;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.sqs.SqsClient;

/** ElasticMQ ignores a queue's MaximumMessageSize, so a proxy answers as SQS does. */
class RefusedRecordsTest {
  private static final String LARGE = "x".repeat(300_000);
  private static final String TOO_LONG =
      "One or more parameters are invalid. Reason: Message must be shorter than 262144 bytes.";

  private final TestQueue queue = TestQueue.fifo();
  private final HttpProxy proxy = new HttpProxy(TestSqs.ENDPOINT, Duration.ZERO);
  private final SqsClient client = TestSqs.client(proxy.endpoint());
  private final MemoryStore store = new MemoryStore();

  @BeforeEach
  void addTopic() {
    store.outbox().addTopic("out", new SqsQueue(queue.config().client(client).build()).publisher());
  }

  @AfterEach
  void close() throws IOException {
    client.close();
    proxy.close();
  }

  @Test
  void refusesARecordOverTheQueuesOwnLimitWhenItIsStaged() {
    proxy.answer(
        (action, request) ->
            action.equals("GetQueueAttributes")
                ? new Answer(200, "{\"Attributes\":{\"MaximumMessageSize\":\"262144\"}}")
                : null);

    store.addToOutbox("out", "k", "small");
    assertThat(proxy.requests()).isZero();
    store.addToOutbox("out", "k", "x".repeat(200_000));
    assertThatThrownBy(() -> store.addToOutbox("out", "k", LARGE))
        .isInstanceOf(Reject.class)
        .hasMessageContaining(queue.name() + " takes 1 to 262144");
    assertThat(proxy.requests("GetQueueAttributes")).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void movesARecordThatIsRefusedForGoodToFailedAndSendsTheRestOfItsKey(boolean wholeRequest) {
    Answer refusal =
        wholeRequest
            ? Answer.error(
                "com.amazonaws.sqs#BatchRequestTooLong",
                "Batch requests cannot be longer than 262144 bytes.")
            : failedEntry("InvalidParameterValue", TOO_LONG);
    proxy.answer(
        (action, request) ->
            action.equals("GetQueueAttributes")
                ? Answer.error("AccessDenied", "no")
                : request.contains(LARGE) ? refusal : null);
    store.addToOutbox("out", "k", List.of("before", LARGE, "after"));

    assertThat(store.outbox().sweep(ofSeconds(30))).isZero();

    assertThat(queue.takeAll())
        .extracting(message -> message.body())
        .containsExactly("\"before\"", "\"after\"");
    assertThat(store.outbox().relays().takeRefusedCount()).isOne();
    FailedMessage failed = store.failed(2).get(0);
    assertThat(failed.reason()).contains("than 262144 bytes");

    proxy.answer((action, request) -> null);
    SkippedRecords.putBack(store, failed);
    store.outbox().sweep(ofSeconds(30));
    assertThat(queue.takeAll())
        .extracting(message -> message.body())
        .containsExactly("\"" + LARGE + "\"");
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
  void keepsARecordWhoseErrorMayBeTheQueues(String code) {
    store.addToOutbox("out", "k", "small");

    for (Answer refusal :
        List.of(failedEntry(code, "something else"), Answer.error(code, "something else"))) {
      proxy.answer((action, request) -> action.equals("SendMessageBatch") ? refusal : null);
      assertThat(store.outbox().sweep(ofSeconds(2))).isPositive();
    }

    assertThat(store.failed(1)).isEmpty();
    assertThat(store.outbox().isEmpty()).isFalse();
  }

  private static Answer failedEntry(String code, String message) {
    return new Answer(
        200,
        "{\"Successful\":[],\"Failed\":[{\"Id\":\"0\",\"SenderFault\":true,\"Code\":\"%s\",\"Message\":\"%s\"}]}"
            .formatted(code, message));
  }
}
