package dev.mailroom.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.internal.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Describes how documents differ from those that a test expects. It compares plain JSON. */
final class Diff {
  private Diff() {}

  /** Compares the documents by position. */
  static List<String> inOrder(String what, List<JsonNode> expected, List<JsonNode> actual) {
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < Math.max(expected.size(), actual.size()); i++) {
      if (i >= actual.size()) {
        lines.add(what + ": missing " + expected.get(i));
      } else if (i >= expected.size()) {
        lines.add(what + ": unexpected " + actual.get(i));
      } else {
        List<String> differences = fields("", expected.get(i), actual.get(i));
        if (!differences.isEmpty()) {
          lines.add(what + ": " + Text.shorten(actual.get(i).toString(), 100));
          differences.forEach(difference -> lines.add("  " + difference));
        }
      }
    }
    return lines;
  }

  /** Matches the equal documents first, and compares each of the rest with the most similar one. */
  static List<String> inAnyOrder(String what, List<JsonNode> expected, List<JsonNode> actual) {
    List<JsonNode> left = new ArrayList<>(actual);
    List<JsonNode> unmatched = new ArrayList<>();
    for (JsonNode one : expected) {
      left.stream()
          .filter(other -> fields("", one, other).isEmpty())
          .findFirst()
          .ifPresentOrElse(left::remove, () -> unmatched.add(one));
    }
    List<JsonNode> paired = new ArrayList<>();
    for (JsonNode one : unmatched.subList(0, Math.min(unmatched.size(), left.size()))) {
      JsonNode nearest =
          Collections.min(left, Comparator.comparingInt(other -> fields("", one, other).size()));
      left.remove(nearest);
      paired.add(nearest);
    }
    paired.addAll(left);
    return inOrder(what, unmatched, paired);
  }

  private static List<String> fields(String path, JsonNode expected, JsonNode actual) {
    List<String> lines = new ArrayList<>();
    String prefix = path.isEmpty() ? "" : path + ".";
    if (expected.isObject() && actual.isObject()) {
      Stream.concat(expected.propertyStream(), actual.propertyStream())
          .map(Map.Entry::getKey)
          .distinct()
          .forEach(
              name -> lines.addAll(fields(prefix + name, expected.path(name), actual.path(name))));
    } else if (expected.isArray() && actual.isArray()) {
      for (int i = 0; i < Math.max(expected.size(), actual.size()); i++) {
        lines.addAll(fields(prefix + i, expected.path(i), actual.path(i)));
      }
    } else if (!expected.equals(actual) && !isSameNumber(expected, actual)) {
      lines.add("%s: expected %s, got %s".formatted(path, show(expected), show(actual)));
    }
    return lines;
  }

  private static boolean isSameNumber(JsonNode a, JsonNode b) {
    return Stream.of(a, b).allMatch(one -> one.isNumber() && Double.isFinite(one.doubleValue()))
        && a.decimalValue().compareTo(b.decimalValue()) == 0;
  }

  private static String show(JsonNode value) {
    return value.isMissingNode() ? "no such field" : value.toString();
  }
}
