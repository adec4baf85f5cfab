package dev.mailroom.worker;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.Error;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaException;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import com.networknt.schema.path.NodePath;
import com.networknt.schema.path.PathType;
import dev.mailroom.Reject;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Suggestions;
import dev.mailroom.internal.Text;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.internal.SchemaCheck;
import dev.mailroom.worker.internal.SchemaFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A JSON Schema for the bodies of a topic, in draft 2020-12 unless its {@code $schema} names
 * another. It may refer to other files, but nothing is ever loaded from the network. A body that
 * does not match is rejected, both when it is published and when it is read. This class is
 * thread-safe.
 *
 * <pre>{@code
 * builder.topic("orders", transport, TopicSchema.read(Path.of("order.schema.json")));
 * }</pre>
 */
public final class TopicSchema {
  private static final int LONGEST_RULE = 80;
  private static final Pattern BUNDLED =
      Pattern.compile("classpath:.*|https?://json-schema\\.org/.*");
  private static final int LONGEST_FIELD = 40;

  private final Schema schema;
  private final boolean mentionsId;
  private final SchemaFiles files;
  private final Set<String> fields = ConcurrentHashMap.newKeySet();

  private TopicSchema(@Nullable Path file, JsonNode tree) {
    this.files = new SchemaFiles(file, tree);
    this.mentionsId = tree.toString().contains("\"_id\"");
    String location =
        file == null ? "urn:mailroom:schema" : file.toAbsolutePath().toUri().toString();
    List<IllegalArgumentException> refusals = new ArrayList<>();
    SchemaRegistryConfig options =
        SchemaRegistryConfig.builder()
            .formatAssertionsEnabled(true)
            .regularExpressionFactory(SchemaCheck::pattern)
            .pathType(PathType.JSON_POINTER)
            .build();
    SchemaRegistry registry =
        SchemaRegistry.withDefaultDialect(
            SpecificationVersion.DRAFT_2020_12,
            builder -> builder.schemas(iri -> load(iri, refusals)).schemaRegistryConfig(options));
    try {
      String dialect =
          tree.path("$schema").asText(SpecificationVersion.DRAFT_2020_12.getDialectId());
      List<Error> faults = registry.getSchema(SchemaLocation.of(dialect)).validate(tree);
      if (!faults.isEmpty()) {
        Error fault = faults.get(0);
        throw new IllegalArgumentException(
            "the schema is not valid at " + path(fault) + ": " + Text.oneLine(fault.getMessage()));
      }
      this.schema = registry.getSchema(SchemaLocation.of(location), tree);
      schema.initializeValidators();
      collectFieldNames(tree);
    } catch (SchemaException e) {
      throw refusals.isEmpty()
          ? new IllegalArgumentException("the schema is not valid: " + Text.firstLine(e))
          : refusals.get(0);
    } catch (StackOverflowError e) {
      throw new IllegalArgumentException("the schema nests too deeply");
    }
    if (!refusals.isEmpty()) {
      throw refusals.get(0);
    }
  }

  /** Parses a schema, or throws {@link IllegalArgumentException} if it is not valid. */
  public static TopicSchema of(String json) {
    return new TopicSchema(null, SchemaFiles.parse("the schema", json));
  }

  /** Reads a file and those that it refers to, or throws {@link IllegalArgumentException}. */
  public static TopicSchema read(Path file) {
    return new TopicSchema(file, SchemaFiles.read(file));
  }

  /**
   * Returns where a body fails and by which rule, or empty if it matches. The text quotes no value
   * from the body. A field that the topic adds never counts as an additional property, and an added
   * {@code _id} is checked only if the schema mentions it.
   */
  Optional<String> objection(String body, List<String> addedFields) {
    try {
      JsonNode tree = Json.tree(body);
      if (addedFields.contains(Target.ID) && tree instanceof ObjectNode document && !mentionsId) {
        document.remove(Target.ID);
      }
      return SchemaCheck.run(schema, tree, body.length()).stream()
          .filter(
              error ->
                  !(isAdditionalProperty(error)
                      && error.getInstanceLocation().getNameCount() == 0
                      && addedFields.contains(String.valueOf(error.getProperty()))))
          .max(Comparator.comparingInt(error -> error.getInstanceLocation().getNameCount()))
          .map(this::describe);
    } catch (Reject unchecked) {
      return Optional.of(Text.firstLine(unchecked));
    } catch (StackOverflowError e) {
      return Optional.of("the body is too deep or too long for its schema to be checked");
    }
  }

  private String describe(Error error) {
    String rule = "\"" + error.getKeyword() + "\"";
    JsonNode limit = error.getSchemaNode();
    if (limit != null && error.getProperty() == null && !limit.isObject()) {
      rule += ": " + Text.shorten(limit.toString(), LONGEST_RULE);
    }
    return Text.oneLine("the body fails its schema at " + maskedPath(error) + " (" + rule + ")");
  }

  /** The keys of a map are payload, so a key that the schema does not name is shown as "*". */
  private String maskedPath(Error error) {
    Set<Object> named = new HashSet<>(steps(error.getEvaluationPath()).toList());
    String property = error.getProperty();
    if (property != null
        && (isAdditionalProperty(error)
            ? isMisspeltField(property)
            : !"propertyNames".equals(error.getKeyword()))) {
      named.add(property);
    }
    return Stream.concat(steps(error.getInstanceLocation()), Stream.ofNullable(property))
        .map(step -> step instanceof Integer || named.contains(step) ? step.toString() : "*")
        .collect(joining("/", "/", ""));
  }

  private static boolean isAdditionalProperty(Error error) {
    return String.valueOf(error.getKeyword()).matches("(additional|unevaluated)Properties");
  }

  private void collectFieldNames(JsonNode node) {
    node.path("properties").fieldNames().forEachRemaining(fields::add);
    node.forEach(this::collectFieldNames);
  }

  private boolean isMisspeltField(String key) {
    return key.length() <= LONGEST_FIELD
        && Suggestions.nearest(key, fields, Math.min(2, key.length() / 3)).isPresent();
  }

  private static Stream<Object> steps(NodePath path) {
    return IntStream.range(0, path.getNameCount()).mapToObj(path::getElement);
  }

  private static String path(Error error) {
    var location = error.getInstanceLocation();
    String path =
        (error.getProperty() == null ? location : location.append(error.getProperty())).toString();
    return path.isEmpty() ? "/" : path;
  }

  /** Loads a referenced schema. It records errors too, because the validator may swallow them. */
  private @Nullable String load(String iri, List<IllegalArgumentException> refusals) {
    if (BUNDLED.matcher(iri).matches()) {
      return null;
    }
    try {
      JsonNode tree = files.load(iri);
      collectFieldNames(tree);
      return tree.toString();
    } catch (IllegalArgumentException e) {
      refusals.add(e);
      throw new SchemaException(e);
    }
  }
}
