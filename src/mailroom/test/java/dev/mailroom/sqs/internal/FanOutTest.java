package dev.mailroom.sqs.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Publisher;
import dev.mailroom.testing.Destination;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class FanOutTest {
  @Test
  void retriesAFanOutUntilEveryChannelHasTheMessage() {
    Destination up = new Destination();
    Destination down = new Destination();
    down.refuse(message -> message.body().equals("b"));
    List<Publisher.Outgoing> messages =
        List.of(new Publisher.Outgoing("1", null, "a"), new Publisher.Outgoing("2", null, "b"));

    Publisher.Receipt receipt = new FanOut(List.of(down, up)).publish(messages);

    assertThat(receipt)
        .isEqualTo(new Publisher.Receipt(messages.subList(0, 1), "refused by the test"));
    assertThat(up.bodies()).containsExactly("a", "b");
  }

  @Test
  void givesUpARefusedMessageOnlyOnceTheOtherQueuesHaveIt() {
    Publisher.Outgoing message = new Publisher.Outgoing("1", null, "large");
    Destination other = new Destination();
    Publisher refusing =
        new Publisher() {
          @Override
          public Optional<String> objection(Outgoing one) {
            return Optional.empty();
          }

          @Override
          public Receipt publish(List<Outgoing> all) {
            return Receipt.refusing(List.of(), all.get(0), "too large");
          }
        };
    FanOut both = new FanOut(List.of(refusing, other));

    other.refuse(one -> true);
    assertThat(both.publish(List.of(message)).refused()).isEmpty();
    other.refuse(one -> false);
    assertThat(both.publish(List.of(message)).refused()).containsEntry("1", "too large");
  }
}
