package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.pages.Figures.Kind;
import dev.mailroom.console.internal.picture.Layout;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Status;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The topics, workers and targets as boxes with their figures, and the arrows between them. */
record TopologyPicture(
    int width,
    int height,
    int boxWidth,
    int boxHeight,
    List<Box> boxes,
    List<Layout.Arrow> arrows) {
  private static final int LONGEST_NAME = 18;

  /** The room that the widest page has for the picture. */
  private static final int PAGE_WIDTH = 1134;

  private record Node(String kind, String name) {}

  /** A line of a box, with the class that colours it. */
  record Line(String words, String tone) {
    static final Line NONE = new Line("", "");
  }

  record Content(String tooltip, Line depth, Line trouble, @Nullable String link) {}

  record Box(String kind, String label, int x, int y, Content content) {}

  static TopologyPicture of(Deployment deployment, Sampler.Sample sample) {
    Map<Node, Content> contents = new LinkedHashMap<>();
    Set<Layout.Edge<Node>> edges = new LinkedHashSet<>();
    for (Deployment.Topic topic : deployment.topics()) {
      contents.put(new Node("topic", topic.name()), topic(topic, sample));
    }
    for (Deployment.Worker worker : deployment.workers()) {
      Node node = new Node("worker", worker.name());
      contents.put(node, worker(worker.name(), sample));
      worker
          .reads()
          .forEach(one -> edges.add(new Layout.Edge<>(new Node("topic", one.topic()), node)));
      worker
          .publishes()
          .forEach(name -> edges.add(new Layout.Edge<>(node, new Node("topic", name))));
      for (Target target : worker.writes()) {
        Node written = new Node("target", target.name());
        Line key = new Line("by " + Formats.abridged(target.docIdField(), LONGEST_NAME), "muted");
        contents.put(written, new Content(target.name(), key, Line.NONE, null));
        edges.add(new Layout.Edge<>(node, written));
      }
    }
    edges.removeIf(edge -> !contents.containsKey(edge.from()) || !contents.containsKey(edge.to()));
    Layout<Node> layout = new Layout<>(contents.keySet(), edges);
    List<Box> boxes = new ArrayList<>();
    contents.forEach(
        (node, content) -> {
          String label = Formats.abridged(node.name, LONGEST_NAME);
          boxes.add(new Box(node.kind, label, layout.left(node), layout.top(node), content));
        });
    return new TopologyPicture(
        layout.width(),
        layout.height(),
        Layout.BOX_WIDTH,
        Layout.BOX_HEIGHT,
        boxes,
        layout.arrows());
  }

  boolean isWide() {
    return width > PAGE_WIDTH;
  }

  private static Content topic(Deployment.Topic topic, Sampler.Sample sample) {
    Gauge waiting = Gauge.of(sample, Kind.WAITING, topic.name());
    Gauge lag = Gauge.of(sample, Kind.LAG, topic.name());
    Line depth =
        topic.channels().isEmpty()
            ? new Line("read elsewhere", "muted")
            : new Line(waiting.reading() + " waiting", "");
    boolean hasRecords =
        sample.status().outbox().stream()
            .anyMatch(one -> one.topic().equals(topic.name()) && one.records() > 0);
    return new Content(
        topic.name() + ": " + topic.description(),
        depth,
        hasRecords ? new Line("outbox lag " + lag.reading(), lag.tone()) : Line.NONE,
        lag.tone().isEmpty() ? null : "/outbox");
  }

  private static Content worker(String name, Sampler.Sample sample) {
    List<Status.Channel> channels =
        sample.status().channels().stream().filter(one -> one.workers().contains(name)).toList();
    String inFlight =
        channels.isEmpty() ? "?" : Formats.text(Figures.sum(channels, Status.Channel::inFlight));
    Gauge failed = Gauge.of(sample, Kind.FAILED, name);
    return new Content(
        name,
        new Line(inFlight + " in flight", ""),
        new Line(failed.reading() + " failed", failed.tone()),
        OverviewPage.failuresOf(name));
  }
}
