package dev.mailroom.console.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Stream;

/** Makes and compares random tokens, and reads and writes the cookies that hold them. */
final class Secrets {
  private static final SecureRandom RANDOM = new SecureRandom();

  private Secrets() {}

  static String random(int bytes) {
    byte[] random = new byte[bytes];
    RANDOM.nextBytes(random);
    return HexFormat.of().formatHex(random);
  }

  /** Takes the same time wherever the two differ. */
  static boolean areEqual(String secret, String given) {
    return MessageDigest.isEqual(secret.getBytes(UTF_8), given.getBytes(UTF_8));
  }

  /** Returns the values of all the cookies with this name in a request's headers. */
  static Stream<String> cookies(Map<String, String> headers, String name) {
    return Stream.of(headers.getOrDefault("Cookie", "").split(";", 0))
        .map(String::strip)
        .filter(cookie -> cookie.startsWith(name + "="))
        .map(cookie -> cookie.substring(name.length() + 1));
  }

  static String cookie(String name, String secret, String basePath) {
    String path = basePath.isEmpty() ? "/" : basePath;
    return name + "=" + secret + "; Path=" + path + "; HttpOnly; SameSite=Lax";
  }
}
