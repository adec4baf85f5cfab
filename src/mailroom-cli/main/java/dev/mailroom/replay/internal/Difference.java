package dev.mailroom.replay.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.internal.Text;
import dev.mailroom.replay.internal.Report.Count;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import dev.mailroom.store.spi.WriteVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * How a repair changes one document, in words that are safe to print.
 *
 * @param kind {@link Count#CREATED}, {@link Count#REMOVED}, or else {@link Count#CHANGED}
 * @param lines one for each of the first few fields that differ
 * @param correctsVersion whether it takes back a wrong value of a version field, to which other
 *     writes may have lost
 */
public record Difference(String document, Count kind, List<String> lines, boolean correctsVersion) {
  private static final int MAX_FIELDS = 10;
  private static final int MAX_LENGTH = 100;

  /** Merges the writes into the document, and returns empty if they correct nothing. */
  static Optional<Difference> of(MergedDocument document, List<Write> writes, DocumentStore store) {
    Optional<BsonDocument> before = document.fields();
    Map<String, Version> oldVersions = versionsOf(document);
    writes.forEach(write -> document.apply(write, false));
    Map<String, Version> versions = versionsOf(document);
    Set<WriteVersion> takenBack =
        writes.stream()
            .filter(write -> write instanceof Write.Retract || write instanceof Write.Undelete)
            .map(Write::version)
            .collect(toSet());
    boolean correctsVersion =
        oldVersions.entrySet().stream()
            .anyMatch(
                was -> {
                  Version now = versions.get(was.getKey());
                  return was.getValue().isFromField()
                      && takenBack.contains(was.getValue())
                      && (now == null || !now.hasValueOf(was.getValue()));
                });
    Optional<BsonDocument> after = document.fields();
    BsonDocument old = before.orElseGet(BsonDocument::new);
    BsonDocument next = store.asStored(after.orElseGet(BsonDocument::new)).asDocument();
    List<String> names =
        Stream.concat(old.keySet().stream(), next.keySet().stream())
            .distinct()
            .filter(
                name ->
                    !name.equals(Target.ID)
                        && !document.key().target().docIdFields().contains(name))
            .filter(name -> !isSame(old.get(name), next.get(name), store))
            .toList();
    if (names.isEmpty() && before.isPresent() == after.isPresent()) {
      return Optional.of(
              new Difference(
                  nameOf(document.key()),
                  Count.CHANGED,
                  List.of("only its stored version differs"),
                  true))
          .filter(unused -> correctsVersion);
    }
    List<String> lines = new ArrayList<>();
    names.stream()
        .limit(MAX_FIELDS)
        .forEach(name -> lines.add(line(name, old.get(name), next.get(name))));
    if (names.size() > MAX_FIELDS) {
      lines.add("and " + (names.size() - MAX_FIELDS) + " more fields");
    }
    Count kind = before.isEmpty() ? Count.CREATED : after.isEmpty() ? Count.REMOVED : Count.CHANGED;
    return Optional.of(new Difference(nameOf(document.key()), kind, lines, correctsVersion));
  }

  /** Returns the version that a write to each field must beat. A delete's stands for the rest. */
  private static Map<String, Version> versionsOf(MergedDocument document) {
    Map<String, Version> versions = new HashMap<>(document.lastWrites());
    versions.remove(Target.ID);
    document.lastDelete().ifPresent(version -> versions.put(Target.ID, version));
    return versions;
  }

  /** The stored value is converted too, since it may hold a key in the route's own type. */
  private static boolean isSame(
      @Nullable BsonValue old, @Nullable BsonValue next, DocumentStore store) {
    return old == null ? next == null : store.asStored(old).equals(next);
  }

  static String nameOf(DocKey key) {
    return Text.oneLine(key.target().name() + " " + Text.shorten(key.text(), MAX_LENGTH));
  }

  private static String line(String name, @Nullable BsonValue old, @Nullable BsonValue next) {
    String from = show(old);
    String to = show(next);
    if (old != null && next != null && from.equals(to) && old.getBsonType() != next.getBsonType()) {
      to += " as " + next.getBsonType().name().toLowerCase(Locale.ROOT);
    }
    return Text.oneLine(Text.shorten(name, MAX_LENGTH) + ": " + from + " -> " + to);
  }

  private static String show(@Nullable BsonValue value) {
    return value == null ? "(none)" : Text.shorten(BsonToJson.text(value), MAX_LENGTH);
  }
}
