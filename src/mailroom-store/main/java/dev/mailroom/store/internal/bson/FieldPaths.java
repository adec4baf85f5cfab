package dev.mailroom.store.internal.bson;

import java.util.List;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Reads and writes values at dotted paths. A step of digits can also be an array index. */
public final class FieldPaths {
  private static final Pattern INDEX = Pattern.compile("0|[1-9]\\d{0,8}");

  private FieldPaths() {}

  public static List<String> steps(String path) {
    return List.of(path.split("\\.", -1));
  }

  /** Throws {@link IllegalArgumentException} unless a user's option is a dotted path of names. */
  public static String check(String option, String path) {
    for (String step : steps(path)) {
      if (step.isBlank() || step.startsWith("$") || step.contains("\0")) {
        throw new IllegalArgumentException(
            option + " must be field names joined by dots, with no $ in front, such as event.id");
      }
    }
    return path;
  }

  /** Returns the value at a dotted path, or null if there is none. */
  public static @Nullable BsonValue at(BsonDocument document, String path) {
    if (path.indexOf('.') < 0) {
      return document.get(path);
    }
    BsonValue value = document;
    for (String step : steps(path)) {
      if (value instanceof BsonArray array) {
        int index = index(step);
        value = index >= 0 && index < array.size() ? array.get(index) : null;
      } else {
        value = value instanceof BsonDocument parent ? parent.get(step) : null;
      }
    }
    return value;
  }

  /** Returns the array index that a step stands for, or -1. */
  public static int index(String step) {
    return INDEX.matcher(step).matches() ? Integer.parseInt(step) : -1;
  }

  /** Returns the value at a path as {@link #at} does, but never looks inside an array. */
  public static @Nullable BsonValue inDocuments(BsonDocument document, List<String> steps) {
    BsonValue value = document;
    for (String step : steps) {
      value = value instanceof BsonDocument parent ? parent.get(step) : null;
    }
    return value;
  }

  /** Sets the value that {@link #at} returns. Containers on the path are copied or created. */
  public static void putAt(BsonDocument document, String path, BsonValue value) {
    List<String> steps = steps(path);
    document.put(
        steps.get(0), with(document.get(steps.get(0)), steps.subList(1, steps.size()), value));
  }

  private static BsonValue with(@Nullable BsonValue old, List<String> steps, BsonValue value) {
    if (steps.isEmpty()) {
      return value;
    }
    String step = steps.get(0);
    List<String> rest = steps.subList(1, steps.size());
    int index = index(step);
    if (old instanceof BsonArray array && index >= 0 && index < array.size()) {
      BsonArray copy = new BsonArray(array);
      copy.set(index, with(array.get(index), rest, value));
      return copy;
    }
    BsonDocument copy =
        old instanceof BsonDocument parent ? Values.copyOf(parent) : new BsonDocument();
    return copy.append(step, with(copy.get(step), rest, value));
  }

  /**
   * Sets a value, or removes it for null. Documents on the path are copied or created, and an array
   * on the path is replaced by a document.
   */
  public static void put(BsonDocument document, List<String> steps, @Nullable BsonValue value) {
    BsonDocument parent = document;
    for (String step : steps.subList(0, steps.size() - 1)) {
      BsonDocument child =
          parent.isDocument(step) ? Values.copyOf(parent.getDocument(step)) : new BsonDocument();
      parent.put(step, child);
      parent = child;
    }
    String name = steps.get(steps.size() - 1);
    if (value == null) {
      parent.remove(name);
    } else {
      parent.put(name, value);
    }
  }
}
