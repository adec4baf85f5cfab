package dev.mailroom.config.internal;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.mailroom.internal.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SchemaTest {
  private static final Path SCHEMA = Path.of("docs", "mailroom.schema.json");

  @Test
  void hasExactlyTheKeysThatTheReaderTakes() throws IOException {
    JsonNode definitions = Json.mapper().readTree(SCHEMA.toFile()).path("definitions");

    Map.of(
            "store",
            StoreConfig.keys(Kinds.ofStores()),
            "topic",
            TopicConfig.keys(Kinds.ofTopics()),
            "worker",
            WorkerConfig.KEYS,
            "route",
            RouteConfig.KEYS)
        .forEach(
            (name, keys) ->
                assertThat(definitions.path(name).path("properties").fieldNames())
                    .toIterable()
                    .containsExactlyInAnyOrderElementsOf(keys));
  }

  @Test
  void acceptsTheExampleAndNoMistakeInIt() throws IOException {
    Schema schema =
        SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7)
            .getSchema(Files.readString(SCHEMA));
    String example = Files.readString(Path.of("examples", "shifts", "mailroom.yaml"));

    assertThat(schema.validate(example, InputFormat.YAML)).isEmpty();
    for (String mistake :
        List.of("idFeild: id", "batchTimeout: 30", "concurrency: many", "unmatched: drop")) {
      assertThat(
              schema.validate(
                  example.replace("idField: event_id.string", mistake), InputFormat.YAML))
          .as(mistake)
          .isNotEmpty();
    }
  }
}
