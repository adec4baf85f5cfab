package dev.mailroom.cli;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.config.internal.Config;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.RedriveOptions;
import dev.mailroom.operations.internal.Selection;
import dev.mailroom.operations.internal.Status;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

class QueueDeadLettersTest {
  @TempDir Path folder;
  private TestQueue queue = TestQueue.standard();
  private TestQueue dead = TestQueue.standard();
  private Wiring mailroom;
  private Source source;

  @BeforeEach
  void giveTheQueueARedrivePolicy() throws IOException {
    String arn =
        TestSqs.CLIENT
            .getQueueAttributes(
                request ->
                    request.queueUrl(dead.url()).attributeNames(QueueAttributeName.QUEUE_ARN))
            .attributes()
            .get(QueueAttributeName.QUEUE_ARN);
    TestSqs.CLIENT.setQueueAttributes(
        request ->
            request
                .queueUrl(queue.url())
                .attributes(
                    Map.of(
                        QueueAttributeName.REDRIVE_POLICY,
                        "{\"maxReceiveCount\":\"1\",\"deadLetterTargetArn\":\"" + arn + "\"}")));
    Path file =
        Files.writeString(
            folder.resolve("mailroom.yaml"),
            "store: {dynamodb: unused}\ntopics: {t: {sqs: " + queue.name() + ", waitTime: 0}}");
    mailroom =
        Wiring.of(Config.read(file, Map.of()))
            .useStore(new MemoryStore())
            .adjustSqs(sqs -> sqs.client(TestSqs.CLIENT));
    source = mailroom.transport("t").source("t", "");
  }

  @Test
  void listsWithoutTakingAndRedrivesUnderTheOldIdAndVersion() {
    send(
        "a",
        Map.of(
            "bytes",
            MessageAttributeValue.builder()
                .dataType("Binary")
                .binaryValue(SdkBytes.fromUtf8String("x"))
                .build()));
    send("b", Map.of());
    Message first = deadLetter(2).get(0);
    assertThat(Status.of(new ConfigDeployment(mailroom)).channels().get(0).deadLetters())
        .isEqualTo(2);

    redrive(Selection.all().withId(first.id()));

    Message again = source.receive(10).get(0).message();
    assertThat(List.of(again.id(), again.body(), Version.of(again)))
        .containsExactly(first.id(), first.body(), Version.of(first));
    assertThat(again.attributeTypes()).containsAllEntriesOf(first.attributeTypes());
    assertThat(List.of(dead.visible(), dead.hidden())).containsExactly(1, 0);
  }

  @Test
  void keepsOneThatHasNoRoomForItsIdUntilItIsPurged() {
    send(
        "full",
        IntStream.range(0, 9)
            .boxed()
            .collect(
                Collectors.toMap(
                    i -> "a" + i,
                    i ->
                        MessageAttributeValue.builder()
                            .dataType("String")
                            .stringValue("v")
                            .build())));
    deadLetter(1);

    assertThat(redrive(Selection.all()).noRoom()).isOne();
    assertThat(List.of(queue.size(), dead.visible())).containsExactly(0, 1);
    letters().purge(Selection.all(), new Progress());
    assertThat(dead.size()).isZero();
  }

  @Test
  void refusesToGuessTheVersionOfAFifoMessage() throws IOException {
    queue = TestQueue.fifo();
    dead = TestQueue.fifo();
    giveTheQueueARedrivePolicy();
    queue.send("a");
    deadLetter(1);

    assertThatThrownBy(() -> redrive(Selection.all())).hasMessageContaining("--as-new");
    assertThat(dead.visible()).isOne();
  }

  @Test
  void warnsOfALowRedriveCount() {
    assertThat(ConnectionCheck.test(mailroom).warnings())
        .singleElement()
        .asString()
        .contains("maxReceiveCount is 1");
  }

  private FailedMessages letters() {
    return FailedMessages.inQueue(new ConfigDeployment(mailroom), "t", null);
  }

  private FailedMessages.Redriven redrive(Selection selection) {
    return letters().redrive(selection, RedriveOptions.DEFAULT, new Progress());
  }

  private void send(String body, Map<String, MessageAttributeValue> attributes) {
    TestSqs.CLIENT.sendMessage(
        request -> request.queueUrl(queue.url()).messageBody(body).messageAttributes(attributes));
  }

  private List<Message> deadLetter(int count) {
    List<Source.Delivery> held = source.receive(count);
    source.release(held.stream().map(one -> new Source.Hold(one.handle(), Duration.ZERO)).toList());
    eventually(() -> assertThat(source.receive(count).size() + dead.visible()).isEqualTo(count));
    return held.stream().map(Source.Delivery::message).toList();
  }
}
