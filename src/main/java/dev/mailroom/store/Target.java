package dev.mailroom.store;

import dev.mailroom.Text;
import dev.mailroom.bson.Values;
import java.util.regex.Pattern;

/** A collection of documents, and the field or dotted path that identifies each one. */
public record Target(String name, String docIdField) {
  public static final String ID = "_id";
  private static final Pattern NAME = Pattern.compile("[^$\\x00.][^$\\x00]{0,179}");

  public Target {
    checkName("a target", name);
    checkDocIdField(docIdField);
  }

  /** Throws {@link IllegalArgumentException} unless this path can identify documents. */
  public static String checkDocIdField(String path) {
    Values.checkPath("docIdField", path);
    if (path.startsWith(ID + ".") || path.startsWith(Bookkeeping.FIELD)) {
      throw new IllegalArgumentException(
          "docIdField cannot lie inside _id or " + Bookkeeping.FIELD);
    }
    return path;
  }

  /** A target whose documents are identified by {@code _id}. */
  public static Target named(String name) {
    return new Target(name, ID);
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

  public boolean isKeyedById() {
    return docIdField.equals(ID);
  }
}
