package dev.mailroom.sqs.internal;

import dev.mailroom.Publisher;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Publisher.Receipt;
import dev.mailroom.internal.aws.SendRules;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import java.util.List;
import java.util.Optional;

/** A topic on SQS or SNS in a local run. It checks messages like a real one, but sends nothing. */
public record DroppingTransport(SendRules rules, Setting topic) implements Transport, Publisher {
  @Override
  public Publisher publisher() {
    return this;
  }

  @Override
  public Source source(String name, String channel) {
    throw topic.error(
        "a poller would delete real messages that are only kept in memory; unset MAILROOM_LOCAL, or use `mailroom run --local`");
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    return rules.objection(message);
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    return new Receipt(messages, null);
  }
}
