package dev.mailroom.sqs;

import dev.mailroom.Message;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;

/** Turns what SQS delivers into a {@link Message}. */
final class SqsMessages {
  private SqsMessages() {}

  static Message toMessage(
      software.amazon.awssdk.services.sqs.model.Message received, SqsConfig config) {
    Map<String, String> system = received.attributesAsStrings();
    Map<String, String> attributes = new HashMap<>();
    Map<String, String> types = new HashMap<>();
    received
        .messageAttributes()
        .forEach(
            (name, value) -> {
              attributes.put(name, text(value));
              types.put(name, value.dataType());
            });
    Message.Builder message =
        Message.builder(config.topic, received.messageId(), received.body())
            .attributes(attributes)
            .attributeTypes(types)
            .systemAttributes(system)
            .receiveCount(Integer.parseInt(system.getOrDefault("ApproximateReceiveCount", "1")))
            .mapper(config.mapper);
    String sent = system.get("SentTimestamp");
    if (sent != null) {
      message.sentAt(Instant.ofEpochMilli(Long.parseLong(sent)));
    }
    if (config.queue.isFifo()) {
      message.position(
          new Message.Position(
              system.getOrDefault("MessageGroupId", ""),
              new BigInteger(system.getOrDefault("SequenceNumber", "0"))));
    }
    return Envelopes.open(message.build());
  }

  private static String text(MessageAttributeValue value) {
    return value.binaryValue() == null
        ? value.stringValue()
        : Base64.getEncoder().encodeToString(value.binaryValue().asByteArrayUnsafe());
  }
}
