package dev.mailroom.internal;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Finds the name that someone meant. */
public final class Suggestions {
  private Suggestions() {}

  /** The error for a name that is not among those of its kind, such as "topic". */
  public static String unknown(String kind, String name, Collection<String> known) {
    return "unknown " + kind + " \"" + name + "\"; " + suggestion(name, known);
  }

  /** The end of an error about an unknown name: the likely fix, or else the choices. */
  public static String suggestion(String name, Collection<String> known) {
    return nearest(name, known, Math.max(2, name.length() / 3))
        .map(likely -> "did you mean \"" + likely + "\"?")
        .orElse(known.isEmpty() ? "there are none" : "the choices are " + String.join(", ", known));
  }

  /** The known name that takes the fewest edits to reach, if that is no more than these. */
  public static Optional<String> nearest(String name, Collection<String> known, int edits) {
    return known.stream()
        .filter(candidate -> distance(name, candidate) <= edits)
        .min(Comparator.comparingInt(candidate -> distance(name, candidate)));
  }

  private static int distance(String first, String second) {
    String a = first.toLowerCase(Locale.ROOT);
    String b = second.toLowerCase(Locale.ROOT);
    int[] row = new int[b.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j < row.length; j++) {
        int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
