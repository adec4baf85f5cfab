package dev.mailroom.store;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.bson.FieldPaths;
import java.util.Collection;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Revises a document's stored versions where they would give a write the wrong place. */
final class StoredVersions {
  private StoredVersions() {}

  /**
   * Takes the document at its word, where its version field was not written under that name: by
   * another program, or by a route before it had a {@code versionField}.
   */
  static void adoptStated(
      Bookkeeping book, BsonDocument document, String versionField, Version write) {
    History own = book.fields.get(FieldPaths.steps(versionField).get(0));
    Winner writer = own == null ? null : own.set();
    if (own != null && (writer == null || writer.version().isFromField())) {
      return;
    }
    Version stated = Version.statedBy(FieldPaths.at(document, versionField)).orElse(null);
    // Another program's placeholder, or a wrong time that got in unchecked, would stop every write.
    if (stated == null
        || (writer == null
            ? stated.isSmallNumber() && !write.isComparableTo(stated)
            : stated.isAhead())) {
      return;
    }
    if (writer == null) {
      History history = History.of(Winner.of(stated, null));
      document.keySet().forEach(name -> book.fields.putIfAbsent(name, history));
    } else if (writer.version().isUndatedTimeEqualTo(stated)) {
      book.replaceWinners(
          winner ->
              new Winner(winner.version().asTimeFromField(), winner.rival(), winner.dropped()));
    } else {
      book.fields.replaceAll(
          (name, history) -> {
            Version version = history.set() == null ? null : history.set().version();
            return version == null
                    || version.isFromField()
                    || writer.version().wasSentBefore(version)
                ? history
                : history.withSet(Winner.of(version.withValueOf(stated), null));
          });
    }
  }

  /**
   * Forgets the versions that would stop an overriding write to these fields. One that can be
   * compared stays if it was sent later or was an override itself, so overrides keep their order.
   */
  static void override(Bookkeeping book, Version write, Collection<String> names) {
    Set<Version> wrong =
        Stream.concat(names.stream().map(book::winnerOf), Stream.of(book.deleted))
            .filter(Objects::nonNull)
            .map(Winner::version)
            .filter(
                stored ->
                    !write.isComparableTo(stored)
                        || (write.isBefore(stored)
                            && stored.wasSentBefore(write)
                            && !stored.overrides()))
            .collect(toSet());
    book.replaceWinners(
        winner -> wrong.contains(winner.version()) ? null : Winner.of(winner.version(), null));
  }
}
