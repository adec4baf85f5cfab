package dev.mailroom.store.internal.failed;

import dev.mailroom.Reject;
import dev.mailroom.internal.Digest;
import dev.mailroom.internal.Text;
import dev.mailroom.store.FailedMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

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

  private static final String POSTGRES = "org.postgresql.util.PSQLException: ERROR: ";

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
      words = opening(failed.reason(), failed.message().body());
    } else if (root.line().startsWith(POSTGRES)) {
      words = opening(root.line().substring(POSTGRES.length()), failed.message().body());
    }
    return Text.oneLine(root.type() + (words.isEmpty() ? "" : " (" + words + ")") + place(chain));
  }

  private static String masked(String reason) {
    return reason.isEmpty() ? "no reason" : VARYING.matcher(Text.oneLine(reason)).replaceAll(MASK);
  }

  /** Returns the first plain words of a text, and ends them where it quotes a value of the body. */
  private static String opening(String text, String body) {
    String folded = TextSearch.fold(Text.shorten(body, LONGEST_BODY));
    Matcher words = OPENING.matcher(text);
    String kept = words.lookingAt() ? words.group() : "";
    for (int start = 0; start < kept.length(); start = (kept + " ").indexOf(' ', start) + 1) {
      if (startsWithValue(TextSearch.fold(text.substring(start)), folded)) {
        kept = kept.substring(0, start).strip();
      }
    }
    return kept.isEmpty() || kept.equals(text) ? kept : kept + " " + MASK;
  }

  /** Whether the first words of the text are a whole string value of a JSON body. */
  private static boolean startsWithValue(String text, String body) {
    String word = '"' + text.split("[^\\p{L}]", 2)[0];
    for (int at = body.indexOf(word); at >= 0; at = body.indexOf(word, at + 1)) {
      int end = body.indexOf('"', at + 1);
      if (end > 0
          && text.regionMatches(0, body, at + 1, end - at - 1)
          && !body.startsWith("\":", end)) {
        return true;
      }
    }
    return false;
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
