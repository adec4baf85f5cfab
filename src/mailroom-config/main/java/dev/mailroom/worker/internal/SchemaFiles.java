package dev.mailroom.worker.internal;

import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a schema and the files that it refers to. A reference by URL resolves to the file in the
 * root schema's folder that has that URL as its {@code $id}. Nothing is loaded from the network.
 */
public final class SchemaFiles {
  private static final int MAX_BYTES = 2 * 1024 * 1024;

  private final @Nullable Path rootFile;
  private final String rootId;

  /** The files in the root schema's folder, by id. They are read only if a reference needs them. */
  private @Nullable Map<String, List<Path>> byId;

  /** The file is null for a schema that was given as text. */
  public SchemaFiles(@Nullable Path rootFile, JsonNode schema) {
    this.rootFile = rootFile;
    this.rootId = idOf(schema);
  }

  /** Returns the schema that a reference points to, or throws {@link IllegalArgumentException}. */
  public JsonNode load(String iri) {
    return read(iri.matches("file:(///|/(?!/)).*") ? Path.of(URI.create(iri)) : find(iri));
  }

  private Path find(String iri) {
    Path root = rootFile;
    List<Path> found = root == null ? List.of() : byId(root).getOrDefault(iri, List.of());
    if (found.size() > 1 && found.stream().map(SchemaFiles::read).distinct().count() > 1) {
      throw new IllegalArgumentException(
          "%s and %s have the same $id; remove one, or move it to another folder"
              .formatted(found.get(0), found.get(1)));
    }
    String problem =
        "the schema refers to %s, and schemas never load from the network; put a file with that $id beside it";
    return found.stream()
        .findFirst()
        .or(() -> root == null ? Optional.empty() : relativeTo(root, iri))
        .orElseThrow(() -> new IllegalArgumentException(problem.formatted(Text.oneLine(iri))));
  }

  /** Resolves a URL against the root schema's id, and follows the same path from the root file. */
  private Optional<Path> relativeTo(Path root, String iri) {
    URI base = URI.create(rootId).resolve(".");
    URI wanted = URI.create(iri);
    if (base.getHost() == null || !base.getHost().equals(wanted.getHost())) {
      return Optional.empty();
    }
    Path relative = Path.of("/", base.getPath()).relativize(Path.of("/", wanted.getPath()));
    return Optional.of(root.resolveSibling(relative)).filter(Files::isRegularFile);
  }

  private Map<String, List<Path>> byId(Path root) {
    if (byId == null) {
      try (Stream<Path> files = Files.list(root.toAbsolutePath().getParent())) {
        var schemas = files.filter(one -> one.toString().matches("(?i).*\\.(json|schema)"));
        byId = schemas.sorted().collect(groupingBy(SchemaFiles::idOf));
      } catch (IOException e) {
        throw new IllegalArgumentException(
            "cannot list the folder of " + root + ": " + Text.firstLine(e));
      }
    }
    return byId;
  }

  private static String idOf(Path file) {
    try {
      return idOf(read(file));
    } catch (IllegalArgumentException notASchema) {
      return "";
    }
  }

  /** Draft 4 calls it "id". */
  private static String idOf(JsonNode schema) {
    String key = schema.has("$schema") && !schema.has("$id") ? "id" : "$id";
    return schema.path(key).asText().replaceFirst("#$", "");
  }

  public static JsonNode read(Path file) {
    try {
      if (Files.size(file) > MAX_BYTES) {
        throw new IllegalArgumentException(file + " is larger than 2 MiB");
      }
      return parse(String.valueOf(file.getFileName()), Files.readString(file));
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException("there is no file " + file);
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException(file + " is not UTF-8 text; save it as UTF-8");
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read " + file + ": " + Text.firstLine(e));
    }
  }

  public static JsonNode parse(String name, String text) {
    try (JsonParser parser = Json.parser(Json.mapper(), text)) {
      JsonNode tree =
          Json.mapper()
              .reader()
              .with(
                  DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
                  DeserializationFeature.FAIL_ON_TRAILING_TOKENS,
                  DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
              .readTree(parser);
      if (tree == null) {
        throw new IllegalArgumentException(name + " is empty");
      }
      return tree;
    } catch (IOException e) {
      String line =
          e instanceof JsonProcessingException json && json.getLocation() != null
              ? " at line " + json.getLocation().getLineNr()
              : "";
      throw new IllegalArgumentException(name + " is not JSON" + line + ": " + Text.firstLine(e));
    }
  }
}
