package dev.mailroom.sqs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Queues;
import dev.mailroom.spi.Transport;
import dev.mailroom.testing.TestQueue;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SqsTransportTest {
  @Test
  void givesEachChannelsQueueEveryMessageUnderTheTopicsName() {
    Queues<SqsConfig> queues =
        new Queues<>(
            Map.of(
                "mail", TestQueue.standard().config().build(),
                "audit", TestQueue.standard().config().build()));

    try (Transport transport = SqsTransport.of(queues)) {
      transport.verify();
      transport.publisher().publish(List.of(new Outgoing("1", null, "a"))).orThrow();

      for (String channel : List.of("mail", "audit")) {
        assertThat(transport.source("bills", channel).receive(10))
            .extracting(one -> one.message().topic() + " " + one.message().body())
            .containsExactly("bills a");
      }
    }
  }
}
