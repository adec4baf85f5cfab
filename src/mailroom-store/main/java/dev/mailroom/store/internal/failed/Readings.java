package dev.mailroom.store.internal.failed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;

/** Takes the escapes and encodings off a text, one layer at a time. Use it for one message. */
final class Readings {
  /** How many layers are undone, as in JSON within a JSON string within Base64. */
  private static final int LAYERS = 6;

  private static final String ESCAPED = "\"\\/bfnrt";
  private static final String UNESCAPED = "\"\\/\b\f\n\r\t";

  /** A JSON escape, the escapes of a URL, or a whole number that is printed as a double. */
  private static final Pattern ESCAPE =
      Pattern.compile(
          "\\\\u(\\p{XDigit}{4})|\\\\([\"\\\\/bfnrt])|((?:%\\p{XDigit}{2})++)|(\\d\\.\\d{1,17}E\\d\\d?)\\b");

  /** A long run that may go on in further lines, a padded one, or a whole text. */
  private static final Pattern BASE64 =
      Pattern.compile(
          "(?<![\\w+/-])(?:[\\w+/-]{60,}+(?:\\r?\\n[\\w+/-]++)*+|[\\w+/-]{12,}+|[\\w+/-]{2,}+(?==)|^[\\w+/-]{4,}+$)");

  private final boolean withEncoded;
  private final Predicate<String> test;
  private int bytesToUnpack;

  /**
   * Prepares to test readings.
   *
   * @param withEncoded whether to leave Base64 in a reading, where a short text occurs by chance
   * @param bytesToUnpack how much gzip to unpack at most, in all
   */
  Readings(boolean withEncoded, int bytesToUnpack, Predicate<String> test) {
    this.withEncoded = withEncoded;
    this.bytesToUnpack = bytesToUnpack;
    this.test = test;
  }

  /** Tests the content as it is, and again after each layer has been taken off. */
  boolean anyMatch(String content) {
    return anyMatch(content, LAYERS);
  }

  private boolean anyMatch(String content, int layers) {
    if (layers == 0) {
      return test.test(content);
    }
    // Some writers escape each slash, which would cut Base64 into pieces that look like words.
    if (content.contains("\\/") && !content.contains("\\\\") && !withEncoded) {
      return anyMatch(content.replace("\\/", "/"), layers);
    }
    String unescaped = unescape(content);
    boolean hasEscapes = !unescaped.equals(content);
    StringBuilder plain = new StringBuilder();
    int end = 0;
    for (Matcher run = BASE64.matcher(content); run.find(); ) {
      byte[] bytes = bytesOf(run.group());
      boolean isGzip = run.group().startsWith("H4sI");
      // An escape may have cut the run, so it is decoded once there are none left.
      if (!hasEscapes
          && anyMatch(
              isGzip ? unpack(bytes) : new String(bytes, UTF_8),
              isGzip || isText(bytes) ? layers - 1 : 0)) {
        return true;
      }
      if (!withEncoded && (isGzip || isSurelyEncoded(run.group(), bytes))) {
        plain.append(content, end, run.start()).append('\n');
        end = run.end();
      }
    }
    return test.test(plain.append(content, end, content.length()).toString())
        || (hasEscapes && anyMatch(unescaped, layers - 1));
  }

  private static String unescape(String content) {
    return ESCAPE.matcher(content).replaceAll(escape -> Matcher.quoteReplacement(meaning(escape)));
  }

  private static String meaning(MatchResult escape) {
    if (escape.group(1) != null) {
      return String.valueOf((char) Integer.parseInt(escape.group(1), 16));
    }
    if (escape.group(2) != null) {
      return String.valueOf(UNESCAPED.charAt(ESCAPED.indexOf(escape.group(2))));
    }
    return escape.group(3) != null
        ? URLDecoder.decode(escape.group(3), UTF_8)
        : new BigDecimal(escape.group(4)).toPlainString();
  }

  private static byte[] bytesOf(String run) {
    String digits = run.lines().collect(Collectors.joining()).replace('-', '+').replace('_', '/');
    // A run that was cut off may end in the middle of a byte.
    return Base64.getMimeDecoder()
        .decode(digits.substring(0, digits.length() - (digits.length() % 4 == 1 ? 1 : 0)));
  }

  private static boolean isText(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return text.chars()
        .limit(Math.max(0, text.length() - 1))
        .noneMatch(one -> one == '\uFFFD' || one < '\t');
  }

  /** Tells Base64 from an id or a path that has the same letters. */
  private static boolean isSurelyEncoded(String run, byte[] bytes) {
    long capitals = run.chars().filter(Character::isUpperCase).count();
    long small = run.chars().filter(Character::isLowerCase).count();
    return (run.length() >= 32 && isText(bytes))
        || (run.length() > 128 && Math.min(capitals, small) > run.length() / 4);
  }

  /** Returns as much of a gzip stream as can be read. */
  private String unpack(byte[] gzip) {
    ByteArrayOutputStream unpacked = new ByteArrayOutputStream();
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(gzip))) {
      byte[] chunk = new byte[4096];
      for (int read; bytesToUnpack >= 0 && (read = in.read(chunk)) > 0; bytesToUnpack -= read) {
        unpacked.write(chunk, 0, read);
      }
      return unpacked.toString(UTF_8);
    } catch (IOException cutOff) {
      return unpacked.toString(UTF_8);
    }
  }
}
