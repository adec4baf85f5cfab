package dev.mailroom.store.internal.names;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Origin;
import dev.mailroom.store.internal.names.Destinations.Destination;
import dev.mailroom.store.internal.names.TimerScopes.Scope;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** The stored form of readers, destinations and the scopes of timers. */
public final class NameFormat {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private NameFormat() {}

  public static JsonNode write(Reader reader) {
    ObjectNode json = NODES.objectNode();
    json.put("channel", reader.channel()).put("topic", reader.topic());
    json.put("alone", reader.readsAlone()).put("used", reader.isUsed());
    json.put("since", reader.since());
    ArrayNode origins = json.putArray("origins");
    for (Origin origin : reader.origins()) {
      origins.add(write(origin.address()).put("channel", origin.channel()));
    }
    json.set("marks", write(reader.marks()));
    ObjectNode keys = json.putObject("docIdFields");
    reader.docIdFields().forEach((target, ids) -> keys.set(target, array(ids, NODES::textNode)));
    return json;
  }

  public static Reader readReader(JsonNode json) {
    Map<String, Set<String>> keys = new TreeMap<>();
    json.path("docIdFields")
        .forEachEntry((target, ids) -> keys.put(target, Set.copyOf(list(ids, JsonNode::asText))));
    return new Reader(
        json.path("channel").asText(),
        json.path("topic").asText(),
        list(
            json.path("origins"),
            origin -> new Origin(readAddress(origin), origin.path("channel").textValue())),
        readMarks(json.path("marks")),
        json.path("alone").asBoolean(),
        json.path("used").asBoolean(),
        json.path("since").asLong(),
        keys);
  }

  static JsonNode write(Destination destination) {
    ObjectNode json = NODES.objectNode();
    json.put("name", destination.name()).put("topic", destination.topic());
    return json.set("addresses", array(destination.addresses(), NameFormat::write));
  }

  static Destination readDestination(JsonNode json) {
    return new Destination(
        json.path("name").asText(),
        json.path("topic").asText(),
        list(json.path("addresses"), NameFormat::readAddress));
  }

  static JsonNode write(Scope scope) {
    ObjectNode json = NODES.objectNode().put("name", scope.name()).put("topic", scope.topic());
    json.set("addresses", array(scope.addresses(), NameFormat::write));
    return json.set("readers", array(scope.readers(), NameFormat::write));
  }

  static Scope readScope(JsonNode json) {
    return new Scope(
        json.path("name").asText(),
        json.path("topic").asText(),
        list(json.path("addresses"), NameFormat::readAddress),
        Set.copyOf(list(json.path("readers"), NameFormat::readMarks)));
  }

  private static JsonNode write(MarkScope marks) {
    return NODES.objectNode().put("channel", marks.channel()).put("topic", marks.topic());
  }

  private static MarkScope readMarks(JsonNode json) {
    return new MarkScope(json.path("channel").asText(), json.path("topic").asText());
  }

  private static ObjectNode write(Address address) {
    ObjectNode json = NODES.objectNode().put("kind", address.kind()).put("name", address.name());
    return json.put("place", address.place()).put("account", address.account());
  }

  private static Address readAddress(JsonNode json) {
    return new Address(
        json.path("kind").asText(),
        json.path("name").asText(),
        json.path("place").textValue(),
        json.path("account").textValue());
  }

  static <T> ArrayNode array(Collection<T> values, Function<T, JsonNode> writer) {
    return NODES.arrayNode().addAll(values.stream().map(writer).toList());
  }

  static <T> List<T> list(JsonNode array, Function<JsonNode, T> reader) {
    return array.valueStream().map(reader).toList();
  }
}
