package dev.mailroom.lambda;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** template.yaml as CloudFormation would see it, for one choice of store and given resources. */
final class Template {
  private final Map<String, String> references = new HashMap<>();
  final JsonNode root;

  /** The values stand for parameters and resources; other parameters keep their defaults. */
  Template(Map<String, String> values) throws IOException {
    Node file =
        new Compose(LoadSettings.builder().build())
            .composeString(Files.readString(Path.of("template.yaml")))
            .orElseThrow();
    toJson(file)
        .path("Parameters")
        .forEachEntry(
            (name, parameter) -> references.put(name, parameter.path("Default").asText()));
    references.putAll(values);
    root = toJson(file);
  }

  JsonNode properties(String resource) {
    return root.path("Resources").path(resource).required("Properties");
  }

  String handler(String function) {
    return properties(function).required("Handler").asText();
  }

  Map<String, String> variables(String function) {
    Map<String, String> variables = new HashMap<>();
    for (JsonNode owner : List.of(root.at("/Globals/Function"), properties(function))) {
      owner
          .at("/Environment/Variables")
          .forEachEntry((name, value) -> variables.put(name, value.asText()));
    }
    return variables;
  }

  /** The actions that the function's role allows. */
  Set<String> permissions(String function) {
    String role = properties(function).required("Role").asText().replace(".Arn", "");
    return properties(role)
        .at("/Policies/0/PolicyDocument/Statement")
        .valueStream()
        .flatMap(statement -> statement.path("Action").valueStream())
        .map(JsonNode::asText)
        .collect(toSet());
  }

  private JsonNode toJson(Node node) {
    if (node instanceof MappingNode map) {
      ObjectNode object = JsonNodeFactory.instance.objectNode();
      map.getValue()
          .forEach(
              entry ->
                  object.set(
                      ((ScalarNode) entry.getKeyNode()).getValue(), toJson(entry.getValueNode())));
      return object;
    }
    if (node instanceof SequenceNode list) {
      List<JsonNode> items = list.getValue().stream().map(this::toJson).toList();
      if (node.getTag().getValue().equals("!If") && items.get(0).asText().equals("OnDynamoDb")) {
        return items.get(references.getOrDefault("MongoDbSecret", "").isEmpty() ? 1 : 2);
      }
      return JsonNodeFactory.instance.arrayNode().addAll(items);
    }
    String text = ((ScalarNode) node).getValue();
    return JsonNodeFactory.instance.textNode(
        node.getTag().getValue().equals("!Ref") ? references.getOrDefault(text, text) : text);
  }
}
