package dev.mailroom.config.internal.files;

import dev.mailroom.config.ConfigException;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.spi.Setting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;

/** Reads a pipeline: a list of stages, or a file that holds one. */
public final class PipelineReader {
  private PipelineReader() {}

  /** Reads a file in YAML, JSON or MongoDB shell syntax, or throws {@link ConfigException}. */
  public static Plan read(Path file, Map<String, String> variables) {
    return readStages(new YamlFile(file, variables).readList());
  }

  /** Reads the {@code pipeline} of a route. */
  public static Plan read(Setting pipeline) {
    return readStages(YamlSetting.of(pipeline).inlineOrFromFile());
  }

  private static Plan readStages(Setting stages) {
    if (!stages.isList()) {
      throw stages.error(
          "a pipeline must be a list of stages, each starting with \"- \" or inside [ ]");
    }
    YamlToBson converter = new YamlToBson();
    List<BsonDocument> documents = new ArrayList<>();
    for (Setting stage : stages.list()) {
      BsonDocument document =
          converter.document(stage, "a stage must be a map, such as $project: {...}");
      documents.add(document);
      // Each stage is first compiled by itself, so that an error names that stage's line.
      stage.checked(() -> Plan.of(List.of(document)));
    }
    return stages.checked(() -> Plan.of(documents));
  }
}
