package dev.mailroom.store.internal.failed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Message;
import dev.mailroom.internal.Trace;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.Storable;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Looks for a text as a person would read a message: whatever its case, its JSON escapes, and its
 * Base64 or gzip. The text is never a pattern.
 */
public final class TextSearch {
  /** A text that is shorter than this would be found in Base64 by chance. */
  private static final int UNMISTAKABLE = 12;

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

  /** Whether the text is in a decoded message's body or attributes. */
  public boolean isIn(Message message) {
    return isInAny(parts(message));
  }

  private boolean isInAny(Stream<String> parts) {
    boolean withEncoded = folded.length() >= UNMISTAKABLE || folded.contains("\\");
    Readings readings =
        new Readings(
            withEncoded, 2 * Storable.MAX_BYTES, reading -> fold(reading).contains(folded));
    return parts.anyMatch(readings::anyMatch);
  }

  /**
   * Returns every reading of a message, folded, for a store to search by itself. It is empty if
   * that would be longer than the limit.
   */
  public static Optional<String> readings(FailedMessage failed, int limit) {
    Set<String> found = new LinkedHashSet<>();
    AtomicLong length = new AtomicLong();
    Predicate<String> overflows =
        reading -> {
          found.add(fold(reading));
          // What was unpacked is limited in bytes, so this counts bytes too.
          return length.addAndGet(reading.getBytes(UTF_8).length) > limit;
        };
    Readings readings = new Readings(true, limit, overflows);
    boolean isTooLong =
        Stream.concat(Stream.of(failed.id(), failed.message().id()), parts(failed))
            .distinct()
            .anyMatch(part -> part.length() > limit || readings.anyMatch(part));
    return isTooLong ? Optional.empty() : Optional.of(String.join("\n", found));
  }

  private static Stream<String> parts(FailedMessage failed) {
    String error = StackTraces.messages(failed.error());
    Stream<String> reason = Stream.of(failed.reason()).filter(line -> !error.contains(line));
    return Stream.concat(parts(failed.message()), Stream.concat(reason, Stream.of(error)));
  }

  private static Stream<String> parts(Message message) {
    Map<String, String> attributes = new HashMap<>(message.attributes());
    attributes.keySet().removeAll(Trace.of(message).keySet());
    attributes.keySet().removeIf(name -> name.startsWith("mailroom."));
    return Stream.of(
            Stream.of(message.isText() ? message.body() : new String(message.bytes(), UTF_8)),
            attributes.values().stream(),
            Edits.originalBody(message).stream(),
            message.position().map(Message.Position::group).stream(),
            message
                .envelope()
                .map(envelope -> SNS_FIELDS.matcher(envelope).replaceAll(""))
                .stream())
        .flatMap(part -> part);
  }
}
