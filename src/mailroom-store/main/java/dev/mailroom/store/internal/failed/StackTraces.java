package dev.mailroom.store.internal.failed;

import dev.mailroom.internal.Text;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Prints the stack trace that {@code failed} keeps, and reads it again. */
public final class StackTraces {
  private static final int LONGEST = 16_000;
  private static final int LONGEST_TEXT = 4000;
  private static final int TOP_FRAMES = 30;
  private static final String CAUSED_BY = "Caused by: ";
  private static final Pattern FRAME =
      Pattern.compile(
          "\t+at (?:[^\\s/(]*/){0,2}([\\p{L}\\p{N}_$.<>-]+\\([\\p{L}\\p{N}_$.: -]*\\))");
  private static final Pattern OMITTED_FRAMES = Pattern.compile("\t+\\.{3} \\d+ more");
  private static final Pattern TYPE = Pattern.compile("(?:[\\w$]+\\.)*+([A-Z][\\w$]*)(?::|$)");

  /**
   * One exception of a chain.
   *
   * @param type the name of its class, without the package
   * @param line its first line, which starts with the full name of its class
   * @param frames such as {@code shop.Orders.ship(Orders.java:42)}, the innermost first
   */
  record Thrown(String type, String line, List<String> frames) {}

  private StackTraces() {}

  /** Cuts a long trace so that the frames where each exception was thrown remain. */
  public static String print(Throwable failure) {
    StringWriter whole = new StringWriter();
    failure.printStackTrace(new PrintWriter(whole));
    if (whole.getBuffer().length() <= LONGEST) {
      return whole.toString();
    }
    StringBuilder cut = new StringBuilder();
    Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Throwable one = failure; one != null && seen.add(one); one = one.getCause()) {
      boolean isFirst = seen.size() == 1;
      cut.append(isFirst ? "" : CAUSED_BY)
          .append(Text.shorten(one.toString(), LONGEST_TEXT))
          .append('\n');
      StackTraceElement[] frames = one.getStackTrace();
      Arrays.stream(frames).limit(TOP_FRAMES).forEach(frame -> cut.append("\tat " + frame + "\n"));
      if (frames.length > TOP_FRAMES) {
        cut.append("\t... " + (frames.length - TOP_FRAMES) + " more\n");
      }
    }
    return Text.shorten(cut.toString(), LONGEST);
  }

  /** Returns the exceptions of a trace, the outermost first. */
  static List<Thrown> read(String trace) {
    List<Thrown> chain = new ArrayList<>();
    boolean isAfterFrames = false;
    for (String line : trace.lines().toList()) {
      Matcher frame = FRAME.matcher(line);
      if (chain.isEmpty() || (isAfterFrames && line.startsWith(CAUSED_BY))) {
        String first = chain.isEmpty() ? line : line.substring(CAUSED_BY.length());
        Matcher type = TYPE.matcher(Text.shorten(first, 300));
        chain.add(
            new Thrown(
                type.lookingAt() ? type.group(1) : "an exception", first, new ArrayList<>()));
      } else if (frame.matches() && !line.startsWith("\t\t")) {
        chain.get(chain.size() - 1).frames.add(frame.group(1));
      }
      isAfterFrames = line.startsWith("\t");
    }
    return chain;
  }

  /** Returns the exceptions' messages, which is where a trace can quote a payload. */
  static String messages(String trace) {
    return trace
        .lines()
        .filter(line -> !FRAME.matcher(line).matches() && !OMITTED_FRAMES.matcher(line).matches())
        .collect(Collectors.joining("\n"));
  }
}
