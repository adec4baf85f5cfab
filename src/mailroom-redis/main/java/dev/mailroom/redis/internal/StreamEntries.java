package dev.mailroom.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Message;
import dev.mailroom.spi.Source.Delivery;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Converts stream entries to messages. A handle is the entry's id and its count of deliveries. */
record StreamEntries(String topic, Map<String, String> systemAttributes) {
  /** The field in which the copy of a trimmed entry keeps that entry's id. */
  private static final String COPY_OF = "mailroom.copyOf";

  private static final Pattern ID = Pattern.compile("\\d{1,18}-\\d{1,18}");
  private static final String BINARY = "Binary";

  /** Names and values alternate. The field {@code payload} is the body; others are attributes. */
  Delivery toDelivery(String id, long deliveries, List<?> fields) {
    String body = "";
    Map<String, String> attributes = new HashMap<>();
    Map<String, String> types = new HashMap<>();
    for (int i = 0; i < fields.size(); i += 2) {
      String name = text(fields.get(i));
      byte[] value = (byte[]) fields.get(i + 1);
      String text = text(value);
      if (text.indexOf('\uFFFD') >= 0 && !Arrays.equals(text.getBytes(UTF_8), value)) {
        // The value is not UTF-8, so decoding it as text would silently corrupt it.
        attributes.put(name, Base64.getEncoder().encodeToString(value));
        types.put(name, BINARY);
      } else if (name.equals(StreamPublisher.PAYLOAD)) {
        body = text;
      } else {
        attributes.put(name, text);
      }
    }
    String copyOf = attributes.remove(COPY_OF);
    String first = copyOf != null && ID.matcher(copyOf).matches() ? copyOf : id;
    int dash = first.indexOf('-');
    long millis = Long.parseUnsignedLong(first, 0, dash, 10);
    long sequence = Long.parseUnsignedLong(first, dash + 1, first.length(), 10);
    Message message =
        Message.builder(topic, attributes.getOrDefault(Message.OUTBOX_ID, first), body)
            .attributes(attributes)
            .attributeTypes(types)
            .systemAttributes(systemAttributes)
            .receiveCount((int) deliveries)
            .sentAt(Instant.ofEpochMilli(millis < 0 ? Long.MAX_VALUE : millis))
            .position(new Message.Position(null, unsigned(sequence)))
            .build();
    return new Delivery(id, id + ":" + deliveries, message);
  }

  /** Returns the fields of a copy that is delivered with this message's own id and time. */
  static List<byte[]> copyOf(String id, Message message) {
    Map<String, String> fields =
        new LinkedHashMap<>(Map.of(StreamPublisher.PAYLOAD, message.body()));
    fields.putAll(message.attributes());
    fields.put(COPY_OF, id);
    List<byte[]> bytes = new ArrayList<>();
    fields.forEach(
        (name, value) -> {
          boolean isBinary = BINARY.equals(message.attributeTypes().get(name));
          bytes.add(name.getBytes(UTF_8));
          bytes.add(isBinary ? Base64.getDecoder().decode(value) : value.getBytes(UTF_8));
        });
    return bytes;
  }

  private static BigInteger unsigned(long bits) {
    return bits < 0 ? new BigInteger(Long.toUnsignedString(bits)) : BigInteger.valueOf(bits);
  }

  static String text(Object bytes) {
    return new String((byte[]) bytes, UTF_8);
  }

  static String id(String handle) {
    return handle.substring(0, handle.indexOf(':'));
  }

  static String deliveries(String handle) {
    return handle.substring(handle.indexOf(':') + 1);
  }
}
