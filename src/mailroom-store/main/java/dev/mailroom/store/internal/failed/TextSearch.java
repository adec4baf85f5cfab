package dev.mailroom.store.internal.failed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.Encodings;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Trace;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.Payloads;
import java.text.Normalizer;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Looks for a text in a message, whatever its case and its JSON escapes. The text is never a
 * pattern. To search an encoded body, decode the message first.
 */
public final class TextSearch {
  /** A parser would stop at the first fault, and many a failed body is not valid JSON. */
  private static final Pattern JSON_ESCAPES =
      Pattern.compile("(?:\\\\u\\p{XDigit}{4}|\\\\[\"\\\\/bfnrt]){1,1000}+");

  /** The only part of an SNS envelope that the sender wrote and that is not in the message. */
  private static final Pattern SUBJECT =
      Pattern.compile("\"Subject\"\\s*:\\s*\"((?:[^\"\\\\]++|\\\\.)*+)\"");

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

  static String unescape(String json) {
    return JSON_ESCAPES
        .matcher(json)
        .replaceAll(run -> Matcher.quoteReplacement(Json.tree('"' + run.group() + '"').asText()));
  }

  /** Whether the text is the message's id, or is in its body, attributes, group or subject. */
  public boolean isIn(Message message) {
    return text.equals(message.id()) || isInAny(parts(message));
  }

  /** Whether the text is the id that the worker found, or is in the text of the error. */
  public boolean isInFailure(FailedMessage failed) {
    return text.equals(failed.id()) || isInAny(errorParts(failed));
  }

  private boolean isInAny(Stream<String> parts) {
    return parts.flatMap(TextSearch::forms).anyMatch(form -> form.contains(folded));
  }

  /** Returns all that a search sees without decoders, folded, for a store to search by itself. */
  public static String searchable(FailedMessage failed) {
    return Stream.of(
            Stream.of(failed.id(), failed.message().id()),
            Edits.versions(failed.message()).flatMap(TextSearch::parts),
            errorParts(failed))
        .flatMap(parts -> parts)
        .flatMap(TextSearch::forms)
        .distinct()
        .collect(Collectors.joining("\n"));
  }

  private static Stream<String> forms(String part) {
    return (part.contains("\\") ? Stream.of(part, unescape(part)) : Stream.of(part))
        .map(TextSearch::fold);
  }

  private static Stream<String> errorParts(FailedMessage failed) {
    return Stream.of(failed.reason(), StackTraces.messages(failed.error()));
  }

  private static Stream<String> parts(Message message) {
    return Stream.of(
            Stream.of(message.isText() ? message.body() : new String(message.bytes(), UTF_8)),
            // A document's body has 1.2345678E7 for a double that its writer knows as 12345678.
            message
                .bson()
                .map(bson -> BsonToJson.tree(Payloads.fromBytes(bson)).toString())
                .stream(),
            sendersAttributes(message),
            message.position().map(Message.Position::group).stream(),
            SUBJECT.matcher(message.envelope().orElse("")).results().map(one -> one.group(1)))
        .flatMap(parts -> parts);
  }

  /** Leaves out tracing headers and versions, in which a number would occur by chance. */
  private static Stream<String> sendersAttributes(Message message) {
    Set<String> tracing = Trace.of(message).keySet();
    return message.attributes().entrySet().stream()
        .filter(one -> !tracing.contains(one.getKey()) && !one.getKey().startsWith("mailroom."))
        .map(
            one ->
                message.attributeTypes().getOrDefault(one.getKey(), "").startsWith("Binary")
                    ? textOfBinary(one.getValue())
                    : one.getValue());
  }

  private static String textOfBinary(String base64) {
    try {
      return new String(Encodings.base64(base64, "the attribute"), UTF_8);
    } catch (Reject mislabelled) {
      return base64;
    }
  }
}
