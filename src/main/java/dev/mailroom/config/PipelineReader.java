package dev.mailroom.config;

import dev.mailroom.Reject;
import dev.mailroom.bson.JsonToBson;
import dev.mailroom.bson.Storable;
import dev.mailroom.pipeline.Plan;
import java.math.BigInteger;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.snakeyaml.engine.v2.nodes.Tag;

/** Reads a route's pipeline: a list of stages, or the path of a file that holds one. */
final class PipelineReader {
  private static final int MOST_LEVELS = 100;

  /** Aliases let a small file spell out a huge tree. */
  private static final int MOST_VALUES = 500_000;

  private int values;

  private PipelineReader() {}

  static Plan read(Setting pipeline) {
    Setting stages = pipeline.isList() || pipeline.isMap() ? pipeline : readFile(pipeline);
    if (!stages.isList()) {
      throw stages.error(
          "a pipeline must be a list of stages, each starting with \"- \" or inside [ ]");
    }
    PipelineReader reader = new PipelineReader();
    List<BsonDocument> documents = new ArrayList<>();
    for (Setting stage : stages.list()) {
      if (!stage.isMap()) {
        throw stage.error("a stage must be a map, such as $project: {...}");
      }
      try {
        BsonDocument document = reader.toBson(stage, 1).asDocument();
        Storable.check(document);
        documents.add(document);
        // Alone first, so that an error gets the stage's own line.
        stage.checked(() -> Plan.of(List.of(document)));
      } catch (Reject e) {
        throw stage.error(String.valueOf(e.getMessage()));
      }
    }
    return Plan.of(documents);
  }

  private static Setting readFile(Setting path) {
    YamlFile file = path.checked(() -> path.file().sibling(path.text()));
    if (!Files.exists(file.path())) {
      throw path.error(
          "there is no file " + file.path() + "; paths are relative to the config file");
    }
    return file.read();
  }

  private BsonValue toBson(Setting value, int level) {
    if (level > MOST_LEVELS || ++values > MOST_VALUES) {
      throw value.error(
          "a pipeline has at most %d levels and %d values".formatted(MOST_LEVELS, MOST_VALUES));
    }
    if (value.isList()) {
      return new BsonArray(value.list().stream().map(item -> toBson(item, level + 1)).toList());
    }
    if (value.isMap()) {
      BsonDocument document = new BsonDocument();
      value.map().forEach((key, field) -> document.put(key, toBson(field, level + 1)));
      return document;
    }
    return scalar(value);
  }

  private static BsonValue scalar(Setting value) {
    Tag tag = value.node().getTag();
    String text = value.scalar();
    if (tag.equals(Tag.NULL)) {
      if (text.isEmpty()) {
        throw value.error(
            value.name() + " has no value; write null for null, and a space after each colon");
      }
      return BsonNull.VALUE;
    }
    if (tag.equals(Tag.BOOL)) {
      return BsonBoolean.valueOf(value.flag());
    }
    if (!tag.equals(Tag.INT) && !tag.equals(Tag.FLOAT)) {
      return new BsonString(text);
    }
    if (!text.matches("[-+]?(0|[1-9]\\d*|(?=\\.\\d))(\\.\\d*)?([eE][-+]?\\d+)?")) {
      throw value.error(text + " is not a plain decimal number; put it in quotes if it is text");
    }
    return tag.equals(Tag.INT)
        ? JsonToBson.integer(new BigInteger(text))
        : JsonToBson.fraction(text);
  }
}
