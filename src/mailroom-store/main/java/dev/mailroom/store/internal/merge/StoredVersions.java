package dev.mailroom.store.internal.merge;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.store.internal.bson.FieldPaths;
import java.util.Collection;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Revises a document's stored versions where they would give a write the wrong place. */
final class StoredVersions {
  private StoredVersions() {}

  /**
   * Takes the document at its word, where its version field was not written under that name: by
   * another program, or by a route before it had a {@code versionField}.
   */
  static void adoptStated(
      Bookkeeping book, BsonDocument document, String versionField, Collection<String> written) {
    FieldHistory own = book.fields.get(FieldPaths.steps(versionField).get(0));
    Version writer = own == null || own.set() == null ? null : own.set().version();
    if (own == null || (writer != null && !writer.isFromField())) {
      Version.statedBy(document, versionField)
          .ifPresent(stated -> adopt(book, document, versionField, stated, writer));
    }
    // An adoption takes in every field, also those that turn out to be another route's.
    for (String name : written) {
      FieldHistory history = book.of(name);
      LastWrite set = history.set();
      if (set != null && set.version().isAdoptedFromOtherThan(versionField)) {
        Optional<Version> version =
            Version.statedBy(document, versionField)
                .map(set.version()::withValueOf)
                .or(set.version()::asSendTime);
        book.fields.put(
            name, history.withSet(version.map(one -> LastWrite.of(one, null)).orElse(null)));
      }
    }
  }

  private static void adopt(
      Bookkeeping book,
      BsonDocument document,
      String versionField,
      Version stated,
      @Nullable Version writer) {
    if (writer == null) {
      FieldHistory history = FieldHistory.of(LastWrite.of(stated, null));
      document.keySet().forEach(name -> book.fields.putIfAbsent(name, history));
    } else if (writer.isUndatedTimeEqualTo(stated)) {
      book.replaceWinners(
          winner ->
              new LastWrite(
                  winner.version().asTimeFrom(versionField), winner.rival(), winner.dropped()));
    } else if (!stated.isAhead()) {
      book.fields.replaceAll(
          (name, history) -> {
            Version version = history.set() == null ? null : history.set().version();
            return version == null || version.isFromField() || writer.wasSentBefore(version)
                ? history
                : history.withSet(LastWrite.of(version.withValueOf(stated), null));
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
            .map(LastWrite::version)
            .filter(
                stored ->
                    !write.isComparableTo(stored)
                        || (write.isBefore(stored)
                            && stored.wasSentBefore(write)
                            && !stored.overrides()))
            .collect(toSet());
    book.replaceWinners(
        winner -> wrong.contains(winner.version()) ? null : LastWrite.of(winner.version(), null));
  }
}
