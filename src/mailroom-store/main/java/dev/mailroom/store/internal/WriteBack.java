package dev.mailroom.store.internal;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.Values;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Restores what a document loses when it is read into a Java object and written back. For example,
 * a date does not turn into a string, and a nested field that the class lacks is kept.
 */
final class WriteBack {
  private WriteBack() {}

  /**
   * Returns the value to store, or null for none.
   *
   * @param asRead the value that writing back the unchanged object would have produced
   */
  static @Nullable BsonValue restore(
      BsonValue written, @Nullable BsonValue asRead, @Nullable BsonValue stored) {
    if (written.equals(asRead) && (stored != null || written.isNull())) {
      return stored;
    }
    if (asRead instanceof BsonDocument read
        && stored instanceof BsonDocument old
        && written instanceof BsonDocument fields) {
      BsonDocument merged = Values.copyOf(old);
      merged.keySet().removeIf(name -> read.containsKey(name) && !fields.containsKey(name));
      merged.putAll(restoreFields(fields, read, old));
      return merged;
    }
    if (asRead instanceof BsonArray read
        && stored instanceof BsonArray old
        && written.isArray()
        && read.size() == old.size()) {
      return restoreElements(written.asArray(), read, old);
    }
    return written;
  }

  /** Returns only the written fields, each one restored. */
  static BsonDocument restoreFields(
      BsonDocument written, BsonDocument asRead, BsonDocument stored) {
    BsonDocument fields = new BsonDocument();
    written.forEach(
        (name, value) -> {
          BsonValue restored = restore(value, asRead.get(name), stored.get(name));
          if (restored != null) {
            fields.put(name, restored);
          }
        });
    return fields;
  }

  /** Elements can move, so this matches equal elements first, and changed ones with the rest. */
  private static BsonArray restoreElements(BsonArray written, BsonArray asRead, BsonArray stored) {
    Map<BsonValue, Deque<Integer>> indexes = new HashMap<>();
    Set<Integer> unmatched = new LinkedHashSet<>();
    for (int i = 0; i < asRead.size(); i++) {
      indexes.computeIfAbsent(asRead.get(i), unused -> new ArrayDeque<>()).add(i);
      unmatched.add(i);
    }
    BsonArray elements = new BsonArray(written.getValues());
    List<Integer> changed = new ArrayList<>();
    for (int i = 0; i < written.size(); i++) {
      Deque<Integer> equal = indexes.get(written.get(i));
      if (equal == null || equal.isEmpty()) {
        changed.add(i);
      } else {
        unmatched.remove(equal.element());
        elements.set(i, stored.get(equal.remove()));
      }
    }
    // A field value that only one unmatched element has shows where a changed element came from.
    Map<Map.Entry<String, BsonValue>, Integer> owners = new HashMap<>();
    unmatched.forEach(
        i -> fieldsOf(asRead.get(i)).forEach(field -> owners.merge(field, i, (one, other) -> -1)));
    Set<Map.Entry<String, BsonValue>> unpaired = new HashSet<>();
    for (int i : changed) {
      Set<Map.Entry<String, BsonValue>> fields = fieldsOf(written.get(i));
      List<Integer> origins =
          fields.stream()
              .map(field -> owners.getOrDefault(field, -1))
              .filter(unmatched::contains)
              .distinct()
              .toList();
      boolean staysInPlace = written.size() == asRead.size() && origins.contains(i);
      if (staysInPlace || origins.size() == 1) {
        int origin = staysInPlace ? i : origins.get(0);
        unmatched.remove(origin);
        BsonValue restored = restore(written.get(i), asRead.get(origin), stored.get(origin));
        elements.set(i, Objects.requireNonNull(restored));
      } else {
        unpaired.addAll(fields);
      }
    }
    for (int i : unmatched) {
      if (hasUnknownFields(stored.get(i), asRead.get(i))
          && !Collections.disjoint(unpaired, fieldsOf(asRead.get(i)))) {
        throw new Reject(
            "a changed element of an array could come from several stored ones, so it is not known which keeps the stored fields that the class lacks; add those fields to the class");
      }
    }
    return elements;
  }

  private static Set<Map.Entry<String, BsonValue>> fieldsOf(BsonValue element) {
    return element.isDocument() ? element.asDocument().entrySet() : Set.of();
  }

  private static boolean hasUnknownFields(BsonValue stored, BsonValue asRead) {
    return stored.isDocument()
        && asRead.isDocument()
        && !asRead.asDocument().keySet().containsAll(stored.asDocument().keySet());
  }
}
