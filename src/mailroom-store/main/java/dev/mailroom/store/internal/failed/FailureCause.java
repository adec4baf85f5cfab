package dev.mailroom.store.internal.failed;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.Digest;
import dev.mailroom.internal.Text;
import dev.mailroom.store.FailedMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Describes a failure so that all failures of one bug get the same text, and that text holds no
 * customer's data. It uses only what every stored format has: the reason and the stack trace.
 *
 * <p>An exception's message may quote anything, so the cause is its type and the place in the
 * user's code that threw it. Mailroom's own reasons never quote a payload, and are kept.
 */
public final class FailureCause {
  private static final String MASK = "…";
  private static final int LONGEST_BODY = 1 << 18;
  private static final String OWN = "dev.mailroom.";
  private static final Pattern JDK =
      Pattern.compile("(java|javax|jdk|sun|com\\.sun|kotlin|scala)\\.");
  private static final Pattern LIBRARY =
      Pattern.compile(
          "(dev\\.mailroom|jakarta|org\\.(apache|bson|hibernate|jooq|postgresql|springframework)"
              + "|com\\.(amazonaws|fasterxml|google|mongodb|zaxxer)|software\\.amazon|tools\\.jackson|io\\.(netty|micrometer|opentelemetry))\\.|.*\\$(\\$|Proxy)");

  /**
   * What differs between messages in Mailroom's own reasons: the key of an object in S3, a number,
   * or a word with so many digits that it is an id. A name such as line2 is none of these.
   */
  private static final Pattern VARYING =
      Pattern.compile(
          "(?<=^the object \").*(?=\" in the S3 bucket)|(?<![\\w-]|ISO )(?:\\d|(?=(?:[a-zA-Z_-]*+\\d){3}))[\\w-]*+");

  /** The words with which a sentence starts, up to anything that could be a name or a number. */
  private static final Pattern OPENING =
      Pattern.compile("\\p{L}\\p{Ll}*+(?: \\p{Ll}++(?=[ ,:;]|\\.?$)){1,12}");

  /** A word of a body that may be someone's: it starts a JSON value, or has a capital. */
  private static final Pattern BODY_WORD =
      Pattern.compile("(?<=\")\\p{L}++(?=(?: [^\"]*+)?\"(?!\\s*:))|(?<!\\p{L})\\p{Lu}\\p{L}*+");

  private static final String POSTGRES = "org.postgresql.util.PSQLException: ERROR: ";

  /**
   * PostgreSQL names only a table, a column and a constraint here, and gives the row as a detail.
   */
  private static final Pattern VIOLATION =
      Pattern.compile("[^:]+ violates [a-z -]+ constraint[^:]*");

  private FailureCause() {}

  /** Returns a short name by which a cause can be selected. */
  public static String id(String cause) {
    return Digest.of(cause).substring(0, 10);
  }

  public static String of(FailedMessage failed) {
    List<StackTraces.Thrown> chain = StackTraces.read(failed.error());
    if (chain.isEmpty()) {
      return masked(failed.reason());
    }
    StackTraces.Thrown outer = chain.get(0);
    boolean isReject = outer.line().startsWith(Reject.class.getName());
    if (isReject && outer.frames().stream().limit(1).allMatch(frame -> frame.startsWith(OWN))) {
      return masked(failed.reason());
    }
    StackTraces.Thrown root = chain.get(chain.size() - 1);
    String words = "";
    if (isReject) {
      // One check can give several reasons, and a Reject's reason is meant to be free of payload.
      words = opening(failed.reason(), failed.message());
    } else if (root.line().startsWith(POSTGRES)) {
      String error = root.line().substring(POSTGRES.length());
      words = VIOLATION.matcher(error).matches() ? error : opening(error, failed.message());
    }
    return Text.oneLine(root.type() + (words.isEmpty() ? "" : " (" + words + ")") + place(chain));
  }

  private static String masked(String reason) {
    return reason.isEmpty() ? "no reason" : VARYING.matcher(Text.oneLine(reason)).replaceAll(MASK);
  }

  /** Returns the first plain words of a text, and ends them where it quotes the body. */
  private static String opening(String text, Message message) {
    Set<String> quotable =
        Edits.versions(message)
            .map(one -> TextSearch.unescape(Text.shorten(one.body(), LONGEST_BODY)))
            .flatMap(body -> BODY_WORD.matcher(body).results())
            .map(word -> TextSearch.fold(word.group()))
            .collect(Collectors.toSet());
    Matcher words = OPENING.matcher(text);
    String kept =
        Stream.of((words.lookingAt() ? words.group() : "").split(" "))
            .takeWhile(word -> !quotable.contains(TextSearch.fold(word)))
            .collect(Collectors.joining(" "));
    return kept.isEmpty() || kept.equals(text) ? kept : kept + " " + MASK;
  }

  /** Names the innermost frame of the user's code, and its caller in case it is a shared check. */
  private static String place(List<StackTraces.Thrown> chain) {
    List<String> frames = new ArrayList<>();
    chain.forEach(thrown -> frames.addAll(0, thrown.frames()));
    frames.removeIf(frame -> JDK.matcher(frame).lookingAt());
    Predicate<String> isLibrary = frame -> LIBRARY.matcher(frame).lookingAt();
    List<String> own =
        frames.stream().dropWhile(isLibrary).takeWhile(isLibrary.negate()).limit(2).toList();
    List<String> shown = own.isEmpty() ? frames.stream().limit(1).toList() : own;
    return shown.isEmpty()
        ? ""
        : shown.stream()
            .map(FailureCause::withoutPackage)
            .collect(Collectors.joining(" from ", " at ", ""));
  }

  private static String withoutPackage(String frame) {
    int method = frame.lastIndexOf('.', frame.indexOf('('));
    return frame.substring(frame.lastIndexOf('.', method - 1) + 1);
  }
}
