package dev.mailroom.dynamodb.internal;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.merge.Bookkeeping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/**
 * Preserves an item's DynamoDB sets through a write, although documents have only arrays. DynamoDB
 * has no empty set, so an emptied set is removed and its path is recorded. It then becomes a set
 * again when it gets elements.
 */
final class SetKeeper {
  /** The field of {@code _mailroom} that lists the paths of emptied sets. */
  static final String EMPTIED = "emptiedSets";

  private static final String ANY_ELEMENT = "*";

  private final Set<List<String>> emptied = new LinkedHashSet<>();

  SetKeeper(Map<String, AttributeValue> item) {
    AttributeValue bookkeeping = item.get(Bookkeeping.FIELD);
    AttributeValue paths = bookkeeping == null ? null : bookkeeping.m().get(EMPTIED);
    if (paths != null) {
      paths.l().forEach(path -> emptied.add(path.l().stream().map(AttributeValue::s).toList()));
    }
  }

  BsonArray emptiedPaths() {
    return new BsonArray(
        emptied.stream()
            .map(path -> new BsonArray(path.stream().map(BsonString::new).toList()))
            .toList());
  }

  /** Returns the attribute that replaces the old one, or null if it must be removed. */
  @Nullable AttributeValue replace(String name, @Nullable AttributeValue old, BsonValue value) {
    return replace(List.of(name), old, Attributes.toAttribute(value));
  }

  private @Nullable AttributeValue replace(
      List<String> path, @Nullable AttributeValue old, AttributeValue value) {
    if (value.type() == AttributeValue.Type.M) {
      Map<String, AttributeValue> fields = new LinkedHashMap<>();
      for (Map.Entry<String, AttributeValue> field : value.m().entrySet()) {
        String name = field.getKey();
        AttributeValue kept =
            replace(step(path, name), old == null ? null : old.m().get(name), field.getValue());
        if (kept != null) {
          fields.put(name, kept);
        }
      }
      return AttributeValue.fromM(fields);
    }
    if (value.type() != AttributeValue.Type.L) {
      return value;
    }
    if (old == null ? emptied.contains(path) : old.hasSs() || old.hasNs() || old.hasBs()) {
      return toSet(path, value.l());
    }
    return AttributeValue.fromL(
        replaceElements(path, old == null ? List.of() : old.l(), value.l()));
  }

  /** Keeps unchanged elements as stored. A changed one takes the types found at its index. */
  private List<AttributeValue> replaceElements(
      List<String> path, List<AttributeValue> old, List<AttributeValue> values) {
    Map<BsonValue, AttributeValue> unchanged = new HashMap<>();
    old.forEach(element -> unchanged.putIfAbsent(Attributes.toBson(element), element));
    List<AttributeValue> elements = new ArrayList<>();
    for (AttributeValue value : values) {
      AttributeValue model =
          old.isEmpty() ? null : old.get(Math.min(elements.size(), old.size() - 1));
      AttributeValue kept = unchanged.get(Attributes.toBson(value));
      if (kept == null) {
        kept = replace(step(path, ANY_ELEMENT), model, value);
      }
      elements.add(kept == null ? value : kept);
    }
    return elements;
  }

  private @Nullable AttributeValue toSet(List<String> path, List<AttributeValue> values) {
    if (values.isEmpty()) {
      emptied.add(path);
      return null;
    }
    if (!path.contains(ANY_ELEMENT)) {
      emptied.remove(path);
    }
    List<AttributeValue> elements = values.stream().distinct().toList();
    if (elements.stream().allMatch(element -> element.type() == AttributeValue.Type.S)) {
      return AttributeValue.fromSs(elements.stream().map(AttributeValue::s).toList());
    }
    if (elements.stream().allMatch(element -> element.type() == AttributeValue.Type.N)) {
      return AttributeValue.fromNs(elements.stream().map(AttributeValue::n).toList());
    }
    if (elements.stream().allMatch(element -> element.type() == AttributeValue.Type.B)) {
      return AttributeValue.fromBs(elements.stream().map(AttributeValue::b).toList());
    }
    throw new Reject(
        "a field is a set in DynamoDB, so its elements must be all text, all numbers or all bytes");
  }

  private static List<String> step(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }
}
