package dev.mailroom.operations.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.Encodings;
import dev.mailroom.store.internal.bson.Storable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.zip.GZIPOutputStream;

/** How a topic's bodies are encoded, as far as an edit can undo that and apply it again. */
enum BodyEncoding {
  NONE,
  BASE64,
  GZIP_IN_BASE64;

  static BodyEncoding of(List<String> encodings) {
    List<String> names = encodings.stream().filter(name -> !name.equals("s3")).toList();
    if (names.indexOf("base64") != 0) {
      return NONE;
    }
    return names.indexOf("gzip") == 1 ? GZIP_IN_BASE64 : BASE64;
  }

  /** Returns the text within a body. It is empty if the body does not decode, or not to text. */
  Optional<String> decode(String body) {
    if (this == NONE) {
      return Optional.of(body);
    }
    try {
      Message bytes = Encodings.base64(Message.builder("", "", body).build());
      return Optional.of(
          (this == BASE64 ? bytes : Encodings.gunzip(bytes, Storable.MAX_BYTES)).body());
    } catch (Reject noText) {
      return Optional.empty();
    }
  }

  String encode(String text) {
    if (this == NONE) {
      return text;
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = this == BASE64 ? bytes : new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
