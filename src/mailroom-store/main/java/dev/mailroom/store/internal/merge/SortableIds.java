package dev.mailroom.store.internal.merge;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The order of ids that are used as versions, such as ULIDs, S3 sequencers and {@code v10}. */
final class SortableIds {
  private static final Pattern ID = Pattern.compile("(?!\\d{1,4}-\\w{1,3}-\\d)(?=.*\\d)[\\w-]+");
  private static final Pattern HEX = Pattern.compile("\\p{XDigit}+");
  private static final Pattern SEPARATOR = Pattern.compile("[-_]");

  /** A prefix and a number, perhaps with further parts: v10, rev-10 or 10-cd. */
  private static final Pattern NUMBERED = Pattern.compile("([A-Za-z_-]*)\\d+(?:[-_][\\w-]*)?");

  /** Of the versions of a UUID, only 6 and 7 sort by time. */
  private static final Pattern UNSORTED_UUID =
      Pattern.compile(
          "\\p{XDigit}{8}-\\p{XDigit}{4}-[^67]\\p{XDigit}{3}-\\p{XDigit}{4}-\\p{XDigit}{12}");

  /** Generated ids have a fixed length, and are at least this long. */
  private static final int SHORTEST_GENERATED = 8;

  private static final int LONGEST = 256;

  private SortableIds() {}

  /** Returns whether the text is a sortable id. Text such as "null" or a broken date is not. */
  static boolean isId(String text) {
    return text.length() <= LONGEST
        && ID.matcher(text).matches()
        && !UNSORTED_UUID.matcher(text).find();
  }

  /** Compares two ids, or returns empty if their forms differ. */
  static OptionalInt compare(String a, String b) {
    if (!isId(a) || !isId(b)) {
      return OptionalInt.empty();
    }
    Optional<String> prefix = prefix(a);
    if ((prefix.isPresent() && prefix.equals(prefix(b))) || (isHex(a) && isHex(b))) {
      return OptionalInt.of(compareByParts(a, b));
    }
    boolean sameForm =
        a.length() == b.length()
            && (a.length() >= SHORTEST_GENERATED || (prefix.isEmpty() && prefix(b).isEmpty()));
    return sameForm ? OptionalInt.of(a.compareTo(b)) : OptionalInt.empty();
  }

  /** Compares an id with a number, since a hex id that has no letter is parsed as a number. */
  static OptionalInt compareWithNumber(String id, BigDecimal number) {
    BigDecimal whole = number.stripTrailingZeros();
    int digits = whole.precision() - whole.scale();
    boolean fits = id.startsWith("0") ? digits <= id.length() : digits == id.length();
    return isHex(id) && fits && whole.signum() >= 0 && whole.scale() <= 0
        ? OptionalInt.of(compareByParts(id, whole.toPlainString()))
        : OptionalInt.empty();
  }

  /** Pads each part with zeros on the left, so that 9 comes before 10. */
  private static int compareByParts(String a, String b) {
    return Arrays.compare(
        SEPARATOR.split(a, -1),
        SEPARATOR.split(b, -1),
        (x, y) -> pad(x, y.length()).compareTo(pad(y, x.length())));
  }

  private static String pad(String part, int length) {
    return "0".repeat(Math.max(0, length - part.length())) + part;
  }

  private static Optional<String> prefix(String id) {
    Matcher numbered = NUMBERED.matcher(id);
    return numbered.matches() ? Optional.of(numbered.group(1)) : Optional.empty();
  }

  private static boolean isHex(String id) {
    return HEX.matcher(id).matches();
  }
}
