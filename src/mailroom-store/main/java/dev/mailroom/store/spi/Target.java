package dev.mailroom.store.spi;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import dev.mailroom.internal.Text;
import dev.mailroom.store.internal.bson.FieldPaths;
import dev.mailroom.store.internal.merge.Bookkeeping;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A collection of documents, and the fields or dotted paths that identify each one. With several
 * fields, a document's id is the array of their values.
 */
public record Target(String name, List<String> docIdFields) {
  public static final String ID = "_id";
  private static final Pattern NAME = Pattern.compile("[^$\\x00.][^$\\x00]{0,179}");
  private static final int MAX_FIELDS = 16;

  public Target {
    checkName("a target", name);
    docIdFields = checkDocIdFields(docIdFields);
  }

  public Target(String name, String docIdField) {
    this(name, List.of(docIdField));
  }

  /** Returns a target whose documents are identified by {@code _id}. */
  public static Target named(String name) {
    return new Target(name, ID);
  }

  /** Throws {@link IllegalArgumentException} unless these paths can identify documents. */
  public static List<String> checkDocIdFields(List<String> paths) {
    if (paths.isEmpty() || paths.size() > MAX_FIELDS) {
      throw new IllegalArgumentException("docIdField takes 1 to " + MAX_FIELDS + " fields");
    }
    for (String path : paths) {
      FieldPaths.check("docIdField", path);
      if (path.startsWith(ID + ".") || path.startsWith(Bookkeeping.FIELD)) {
        throw new IllegalArgumentException(
            "docIdField cannot lie inside _id or " + Bookkeeping.FIELD);
      }
      boolean overlaps =
          paths.stream().filter(other -> (other + ".").startsWith(path + ".")).count() > 1;
      if (paths.size() > 1 && (path.equals(ID) || overlaps)) {
        throw new IllegalArgumentException(
            "the fields of a compound docIdField cannot be _id, or overlap");
      }
    }
    return List.copyOf(paths);
  }

  /** Throws {@link IllegalArgumentException} unless a user may give a collection this name. */
  public static String checkName(String what, String name) {
    if (!NAME.matcher(name).matches()
        || name.startsWith("system.")
        || name.startsWith("mailroom_")) {
      throw new IllegalArgumentException(
          ("%s cannot be named \"%s\"; a name has 1 to 180 characters, no $, and does not start"
                  + " with \".\", \"system.\" or \"mailroom_\"")
              .formatted(what, Text.oneLine(name)));
    }
    return name;
  }

  /** Returns the docIdFields by which each target is written. */
  public static Map<String, Set<String>> docIdFieldsByName(Stream<Target> targets) {
    return targets.collect(groupingBy(Target::name, mapping(Target::docIdField, toSet())));
  }

  /** Returns the fields joined by commas, for use in keys and errors. */
  public String docIdField() {
    return docIdFields.size() == 1 ? docIdFields.get(0) : String.join(",", docIdFields);
  }

  public boolean hasFieldsOf(Target other) {
    return docIdFields.size() == other.docIdFields.size()
        && docIdFields.containsAll(other.docIdFields);
  }

  public boolean isKeyedById() {
    return docIdFields.get(0).equals(ID);
  }

  /** Returns a document's id, or null if it lacks one of the docIdFields. */
  public @Nullable BsonValue idIn(BsonDocument document) {
    BsonArray values = new BsonArray();
    for (String path : docIdFields) {
      BsonValue value = FieldPaths.at(document, path);
      if (value == null) {
        return null;
      }
      values.add(value);
    }
    return values.size() == 1 ? values.get(0) : values;
  }

  /** Returns whether a part of the id lies at or inside this top-level field. */
  public boolean holdsId(String field) {
    return docIdFields.stream().anyMatch(path -> FieldPaths.steps(path).get(0).equals(field));
  }
}
