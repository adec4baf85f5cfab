package dev.mailroom.internal;

import dev.mailroom.Decoder;
import dev.mailroom.Message;
import dev.mailroom.Reject;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.zip.GZIPInputStream;

/** The decoders of Base64 and gzip. Their errors never quote the body. */
public final class Encodings {
  /**
   * The decoder of Base64. It is a constant, so that a search can recognise it and skip the encoded
   * text.
   */
  public static final Decoder BASE64 = Encodings::base64;

  private static final int CHUNK_BYTES = 256 * 1024;

  /** Unpacked bytes are held in a growing buffer, in its copies, and as text. */
  private static final int COPIES = 5;

  private Encodings() {}

  public static Message base64(Message message) {
    String text = message.body().replace("\uFEFF", "").strip();
    // A string that was published as JSON has quotes, and may have escapes.
    return message.toBuilder()
        .bytes(base64(text.startsWith("\"") ? Json.tree(text).asText() : text, "the body"))
        .build();
  }

  public static byte[] base64(String text, String what) {
    try {
      return Base64.getDecoder()
          .decode(text.replaceAll("\\s", "").replace('-', '+').replace('_', '/'));
    } catch (IllegalArgumentException e) {
      throw new Reject(what + " is not Base64", e);
    }
  }

  public static Message gunzip(Message message, int maxBytes) {
    ByteArrayOutputStream unpacked = new ByteArrayOutputStream();
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(message.bytes()))) {
      for (byte[] chunk = in.readNBytes(CHUNK_BYTES);
          chunk.length > 0;
          chunk = in.readNBytes(CHUNK_BYTES)) {
        if (chunk.length > maxBytes - unpacked.size()) {
          throw new Reject("the body has more than " + maxBytes + " bytes once it is unpacked");
        }
        MemoryBudget.check("the unpacked body", COPIES * ((long) unpacked.size() + chunk.length));
        message.attempt().reserveMemory((long) COPIES * chunk.length);
        unpacked.writeBytes(chunk);
      }
    } catch (IOException e) {
      throw new Reject(
          "the body is not gzip, or is cut off; if it is text, decode base64 first", e);
    }
    return message.toBuilder().bytes(unpacked.toByteArray()).build();
  }
}
