package dev.mailroom.config.internal;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Draws a config's topics, workers and targets as a Mermaid flowchart. */
final class Graph {
  private static final Pattern SYNTAX = Pattern.compile("[^\\p{javaLetterOrDigit} _.,:/-]");

  private final Map<String, String> ids = new HashMap<>();
  private final List<String> nodes = new ArrayList<>();
  private final Set<String> edges = new LinkedHashSet<>();

  private Graph() {}

  static String of(Collection<TopicConfig> topics, Collection<WorkerConfig> workers) {
    Graph graph = new Graph();
    for (TopicConfig topic : topics) {
      String shape = "([\"%s<br>" + escape(topic.definition().describe()) + "\"])";
      graph.node("topic", topic.name(), shape);
    }
    workers.forEach(graph::add);
    return Stream.concat(graph.nodes.stream(), graph.edges.stream())
        .collect(joining("\n  ", "flowchart LR\n  ", ""));
  }

  private void add(WorkerConfig worker) {
    String id = node("worker", worker.name(), "[\"%s\"]");
    for (WorkerConfig.From from : worker.from()) {
      edges.add(
          "%s -->|\"%s\"| %s".formatted(topic(from.topic().name()), escape(from.channel()), id));
    }
    for (String target : worker.targetNames()) {
      edges.add(id + " --> " + node("target", target, "[(\"%s\")]"));
    }
    worker.publishes().forEach(topic -> edges.add(id + " --> " + topic(topic)));
  }

  private String topic(String name) {
    return Objects.requireNonNull(ids.get("topic " + name));
  }

  private String node(String kind, String name, String shape) {
    return ids.computeIfAbsent(
        kind + " " + name,
        unused -> {
          String id = kind + (nodes.size() + 1);
          nodes.add(id + shape.formatted(escape(name)));
          return id;
        });
  }

  /** Escapes every character that Mermaid or HTML could read as syntax. */
  private static String escape(String name) {
    return SYNTAX.matcher(name).replaceAll(found -> "#" + found.group().codePointAt(0) + ";");
  }
}
