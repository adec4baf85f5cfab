package dev.mailroom.sqs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.testing.TestQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SqsPublisherTest {
  private final FaultyClient client = new FaultyClient();

  @Test
  void splitsRequestsByCountAndByEncodedBytes() {
    TestQueue queue = TestQueue.standard();
    List<Outgoing> messages = new ArrayList<>();
    IntStream.range(0, 3)
        .forEach(i -> messages.add(new Outgoing("big" + i, null, i + "€".repeat(204_800))));
    IntStream.range(0, 12).forEach(i -> messages.add(new Outgoing("small" + i, null, "m" + i)));

    Receipt receipt = publisher(queue).publish(messages);

    assertThat(receipt.accepted()).containsExactlyInAnyOrderElementsOf(messages);
    assertThat(client.sends)
        .extracting(request -> request.entries().size())
        .containsExactly(1, 1, 10, 3);
    assertThat(queue.takeAll()).hasSize(15);
  }

  @Test
  void takesAnyKeyAsAFifoGroup() {
    TestQueue queue = TestQueue.fifo();
    String key = "żółć " + "x".repeat(200);

    publisher(queue)
        .publish(List.of(new Outgoing("1", key, "same"), new Outgoing("2", key, "same")));

    assertThat(queue.takeAll()).hasSize(2);
  }

  @Test
  void objectsToWhatSqsCannotCarry() {
    Publisher publisher = publisher(TestQueue.standard());

    assertThat(publisher.objection(new Outgoing("1", null, "€".repeat(350_000))).orElseThrow())
        .contains("1050000 bytes");
    assertThat(publisher.objection(new Outgoing("1", null, "a\0")).orElseThrow())
        .contains("U+0000");
    assertThat(publisher.objection(new Outgoing("1", null, "🙂\n"))).isEmpty();
  }

  private Publisher publisher(TestQueue queue) {
    return new SqsQueue(queue.config().client(client).build()).publisher();
  }
}
