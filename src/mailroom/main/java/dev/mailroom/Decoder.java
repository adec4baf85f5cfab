package dev.mailroom;

import dev.mailroom.internal.CloudEvents;
import dev.mailroom.internal.Encodings;

/**
 * Turns a message as it was sent into the message that your code expects. Decoders run in order,
 * before the id, the event type and the schema are read, and again on a redrive. {@code failed}
 * keeps the body as it came. A decoder must be thread-safe, and should throw {@link Reject} for a
 * body that it cannot read.
 *
 * <pre>{@code
 * Decoder doubleEncoded = message -> message.toBuilder().body(message.json(String.class)).build();
 * SqsConfig.forQueue("orders").decode(Decoder.base64(), Decoder.gzip(), doubleEncoded).build();
 * }</pre>
 */
@FunctionalInterface
public interface Decoder {
  /** Returns a changed copy from {@link Message#toBuilder}, or the message itself. */
  Message decode(Message message) throws Exception;

  /** Decodes Base64 in either alphabet. Line breaks, and quotes around the whole, are ignored. */
  static Decoder base64() {
    return Encodings.BASE64;
  }

  /** Unpacks gzip, and rejects a body that has more than 16 MiB once it is unpacked. */
  static Decoder gzip() {
    return gzip(16 << 20);
  }

  /** Unpacks gzip, and rejects a body that has more than this many bytes once it is unpacked. */
  static Decoder gzip(int maxBytes) {
    if (maxBytes < 1) {
      throw new IllegalArgumentException("maxBytes must be at least 1");
    }
    return message -> Encodings.gunzip(message, maxBytes);
  }

  /**
   * Opens a CloudEvent. Its data becomes the body, and its other fields become attributes such as
   * {@code ce-type}. Its {@code source} and {@code id} together become the message's id.
   */
  static Decoder cloudEvents() {
    return CloudEvents::open;
  }
}
