package dev.mailroom.sqs.internal;

import dev.mailroom.Message;
import dev.mailroom.spi.Origin;
import dev.mailroom.sqs.SqsConfig;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Map;

/**
 * A message as SQS gives it, through a receive or in a Lambda event.
 *
 * @param attributes the sender's, with binary values in Base64
 */
public record SqsRecord(
    String messageId,
    String body,
    Map<String, String> attributes,
    Map<String, String> attributeTypes,
    Map<String, String> systemAttributes) {

  /** The queue that an ARN names, as a source's origin. */
  public static Origin origin(String queueArn) {
    return new Origin(SqsConfig.forQueue(queueArn).build().address(), null);
  }

  /** The message for an iterator, out of any envelope. */
  public Message toMessage(String topic, boolean fifo) {
    int receives = Integer.parseInt(systemAttributes.getOrDefault("ApproximateReceiveCount", "1"));
    Message.Builder message =
        Message.builder(topic, messageId, body)
            .attributes(attributes)
            .attributeTypes(attributeTypes)
            .systemAttributes(systemAttributes)
            .receiveCount(receives);
    String sent = systemAttributes.get("SentTimestamp");
    if (sent != null) {
      message.sentAt(Instant.ofEpochMilli(Long.parseLong(sent)));
    }
    if (fifo) {
      String group = systemAttributes.getOrDefault("MessageGroupId", "");
      BigInteger sequence = new BigInteger(systemAttributes.getOrDefault("SequenceNumber", "0"));
      message.position(new Message.Position(group, sequence));
    }
    return Envelopes.open(message.build());
  }
}
