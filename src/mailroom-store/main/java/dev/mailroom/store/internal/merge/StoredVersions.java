package dev.mailroom.store.internal.merge;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.store.internal.bson.FieldPaths;
import java.time.Instant;
import java.util.Collection;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Corrects a document's stored versions where they would order a write wrongly. */
final class StoredVersions {
  private StoredVersions() {}

  /**
   * Adopts the version in the document's own version field, if that field was not written as a
   * version: by another program, or by a route before it had a {@code versionField}.
   */
  static void adoptStated(
      Bookkeeping versions, BsonDocument document, String versionField, Collection<String> names) {
    FieldHistory own = versions.fields.get(FieldPaths.steps(versionField).get(0));
    Version writer = own == null || own.set() == null ? null : own.set().version();
    if (own == null || (writer != null && !writer.isFromField())) {
      Version.statedBy(document, versionField)
          .ifPresent(stated -> adopt(versions, document, versionField, stated, writer));
    }
    // Another route's adoption covered every field, so this corrects the fields written here.
    for (String name : names) {
      FieldHistory history = versions.of(name);
      LastWrite set = history.set();
      if (set != null && set.version().isAdoptedFromOtherThan(versionField)) {
        Optional<Version> version =
            Version.statedBy(document, versionField)
                .map(set.version()::withValueOf)
                .or(set.version()::asSendTime);
        versions.fields.put(
            name, history.withSet(version.map(one -> LastWrite.of(one, null)).orElse(null)));
      }
    }
  }

  private static void adopt(
      Bookkeeping versions,
      BsonDocument document,
      String versionField,
      Version stated,
      @Nullable Version writer) {
    if (writer == null) {
      FieldHistory history = FieldHistory.of(LastWrite.of(stated, null));
      document.keySet().forEach(name -> versions.fields.putIfAbsent(name, history));
    } else if (writer.isUndatedTimeEqualTo(stated)) {
      versions.mapLastWrites(
          last ->
              new LastWrite(last.version().asTimeFrom(versionField), last.rival(), last.dropped()));
    } else if (!stated.isAhead(Instant.now())) {
      versions.fields.replaceAll(
          (name, history) -> {
            Version version = history.set() == null ? null : history.set().version();
            return version == null || version.isFromField() || writer.wasSentBefore(version)
                ? history
                : history.withSet(LastWrite.of(version.withValueOf(stated), null));
          });
    }
  }

  /**
   * Forgets the versions that would block an overriding write to these fields. A comparable version
   * stays if it was sent later or was itself an override, so overrides keep their order.
   */
  static void override(Bookkeeping versions, Version write, Collection<String> names) {
    Set<Version> wrong =
        Stream.concat(names.stream().map(versions::lastWriteOf), Stream.of(versions.deleted))
            .filter(Objects::nonNull)
            .map(LastWrite::version)
            .filter(write::replaces)
            .collect(toSet());
    versions.mapLastWrites(
        last -> wrong.contains(last.version()) ? null : LastWrite.of(last.version(), null));
  }
}
