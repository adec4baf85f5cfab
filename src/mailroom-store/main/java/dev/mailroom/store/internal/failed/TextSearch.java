package dev.mailroom.store.internal.failed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Message;
import dev.mailroom.internal.Trace;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.Storable;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.text.Normalizer;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/**
 * Looks for a text as a person would read a message: whatever its case, its JSON escapes, and its
 * Base64 or gzip. The text is never a pattern.
 */
public final class TextSearch {
  /** How many layers of escapes and encodings are undone, as in JSON within a JSON string. */
  private static final int LAYERS = 4;

  /** A text that is shorter than this would be found in Base64 by chance. */
  private static final int UNMISTAKABLE = 12;

  private static final Pattern ESCAPE =
      Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|([\"\\\\/bfnrt]))");
  private static final Pattern BASE64 =
      Pattern.compile("[A-Za-z0-9+/_-]{12,}+(?:\\R[A-Za-z0-9+/_-]++)*+={0,2}");

  /** What SNS adds to an envelope. It is full of digits, and says nothing about the message. */
  private static final Pattern SNS_FIELDS =
      Pattern.compile(
          "\"(?:MessageId|SequenceNumber|Signature|SigningCertURL|Timestamp|TopicArn|UnsubscribeURL)\"\\s*:\\s*\"[^\"]*+\"");

  private final String text;
  private final String folded;

  public TextSearch(String text) {
    this.text = text;
    this.folded = fold(text);
  }

  /** Returns the form in which texts are compared. */
  public static String fold(String text) {
    // Lower case alone would depend on the position of a Greek sigma.
    return Normalizer.normalize(
        text.toLowerCase(Locale.ROOT).replace('ς', 'σ'), Normalizer.Form.NFC);
  }

  /** Whether the text is the message's id, or is in its content or in the text of its error. */
  public boolean isIn(FailedMessage failed) {
    return text.equals(failed.id()) || text.equals(failed.message().id()) || isInAny(parts(failed));
  }

  /** Whether the text is the record's id, or is in its body, key or attributes. */
  public boolean isIn(OutboxRecord record) {
    Stream<String> own = Stream.concat(Stream.of(record.body()), Stream.ofNullable(record.key()));
    return text.equals(record.id())
        || isInAny(Stream.concat(own, record.attributes().values().stream()));
  }

  public boolean isIn(String content) {
    return anyReading(
        content, folded.length() >= UNMISTAKABLE, reading -> fold(reading).contains(folded));
  }

  private boolean isInAny(Stream<String> parts) {
    return parts.anyMatch(this::isIn);
  }

  /**
   * Returns every reading of a message, folded, for a store to search by itself. It is empty if
   * that would be longer than the limit.
   */
  public static Optional<String> readings(FailedMessage failed, int limit) {
    Set<String> readings = new LinkedHashSet<>();
    AtomicLong length = new AtomicLong();
    Predicate<String> overflows =
        reading -> {
          readings.add(fold(reading));
          return length.addAndGet(reading.length()) > limit;
        };
    boolean isTooLong =
        Stream.concat(Stream.of(failed.id(), failed.message().id()), parts(failed))
            .anyMatch(part -> anyReading(part, true, overflows));
    return isTooLong ? Optional.empty() : Optional.of(String.join("\n", readings));
  }

  private static Stream<String> parts(FailedMessage failed) {
    Message message = failed.message();
    Map<String, String> attributes = new HashMap<>(message.attributes());
    attributes.keySet().removeAll(Trace.of(message).keySet());
    attributes.keySet().removeIf(name -> name.startsWith("mailroom."));
    return Stream.of(
            Stream.of(message.body(), failed.reason(), StackTraces.messages(failed.error())),
            attributes.values().stream(),
            Edits.originalBody(message).stream(),
            message.position().map(Message.Position::group).stream(),
            message
                .envelope()
                .map(envelope -> SNS_FIELDS.matcher(envelope).replaceAll(""))
                .stream())
        .flatMap(part -> part);
  }

  /** Tests the content as it is, and again after each layer has been taken off. */
  private static boolean anyReading(String content, boolean withEncoded, Predicate<String> test) {
    String current = content;
    for (int layer = 0; layer <= LAYERS; layer++) {
      String unescaped = unescape(current);
      String decoded = decode(unescaped);
      boolean isPlain = decoded.equals(unescaped);
      if (test.test(isPlain || withEncoded ? current : decode(current))
          || (!isPlain && withEncoded && !unescaped.equals(current) && test.test(unescaped))) {
        return true;
      }
      if (decoded.equals(current)) {
        break;
      }
      current = decoded;
    }
    return false;
  }

  private static String unescape(String content) {
    return content.indexOf('\\') < 0
        ? content
        : ESCAPE.matcher(content).replaceAll(escape -> Matcher.quoteReplacement(character(escape)));
  }

  private static String character(MatchResult escape) {
    return String.valueOf(
        escape.group(1) != null
            ? (char) Integer.parseInt(escape.group(1), 16)
            : "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(escape.group(2))));
  }

  private static String decode(String content) {
    return BASE64.matcher(content).replaceAll(run -> Matcher.quoteReplacement(textIn(run.group())));
  }

  /** Returns what a run of Base64 holds, or the run itself if it is only a long word or an id. */
  private static String textIn(String run) {
    String digits =
        run.replace("\r", "")
            .replace("\n", "")
            .replace("=", "")
            .replace('-', '+')
            .replace('_', '/');
    // A run that was cut off may end in the middle of a byte.
    byte[] bytes =
        Base64.getDecoder()
            .decode(digits.substring(0, digits.length() - (digits.length() % 4 == 1 ? 1 : 0)));
    if (run.startsWith("H4sI")) {
      return unpack(bytes);
    }
    String text = new String(bytes, UTF_8);
    boolean isText =
        text.chars().limit(text.length() - 1L).noneMatch(one -> one == '\uFFFD' || one < '\t');
    // Binary data, such as Protobuf, holds its strings as they are. An id is shorter than this.
    return isText || digits.length() > 128 ? text : run;
  }

  /** Returns as much of a gzip stream as can be read. */
  private static String unpack(byte[] gzip) {
    ByteArrayOutputStream unpacked = new ByteArrayOutputStream();
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(gzip))) {
      byte[] chunk = new byte[8192];
      for (int read; unpacked.size() < Storable.MAX_BYTES && (read = in.read(chunk)) > 0; ) {
        unpacked.write(chunk, 0, read);
      }
      return unpacked.toString(UTF_8);
    } catch (IOException cutOff) {
      return unpacked.toString(UTF_8);
    }
  }
}
