package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.pages.Figures.Kind;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Status;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Shows the topology with its figures, and a chart of each. */
public record OverviewPage(Deployment deployment, Sampler sampler) {
  private record Tile(String label, Gauge gauge, String note, @Nullable String link) {}

  private record ChannelRow(Status.Channel channel, Gauge gauge) {}

  private record WorkerRow(Status.Failed failed, String link, Gauge gauge) {}

  private record OutboxRow(String topic, long records, Gauge gauge) {}

  private record Overview(
      Instant since,
      Instant takenAt,
      boolean stale,
      List<String> errors,
      List<Tile> tiles,
      TopologyPicture picture,
      List<ChannelRow> channels,
      List<WorkerRow> workers,
      List<OutboxRow> outbox) {}

  public View show() {
    View view =
        sampler
            .latest()
            .map(sample -> new View("overview", "Overview", overview(sample)))
            .orElseGet(() -> new View("loading", "Asking the servers", Map.of("examined", 0)));
    return view.with(Liveness.WHILE_VISIBLE);
  }

  private Overview overview(Sampler.Sample sample) {
    Status status = sample.status();
    return new Overview(
        sample.since(),
        sample.takenAt(),
        sampler.isOverdue(),
        status.errors(),
        tiles(sample),
        TopologyPicture.of(deployment, sample),
        status.channels().stream()
            .map(
                one ->
                    new ChannelRow(one, Gauge.of(sample, Kind.WAITING, one.topic(), one.channel())))
            .toList(),
        status.failed().stream()
            .map(
                one ->
                    new WorkerRow(
                        one, failuresOf(one.worker()), Gauge.of(sample, Kind.FAILED, one.worker())))
            .toList(),
        status.outbox().stream()
            .map(
                one ->
                    new OutboxRow(
                        one.topic(), one.records(), Gauge.of(sample, Kind.LAG, one.topic())))
            .toList());
  }

  static String failuresOf(String worker) {
    return Formats.link("/failed", Map.of("worker", worker));
  }

  private static List<Tile> tiles(Sampler.Sample sample) {
    Status status = sample.status();
    long inFlight = Figures.sum(status.channels(), Status.Channel::inFlight);
    long redriven = Figures.sum(status.failed(), Status.Failed::redriven);
    long records = Figures.sum(status.outbox(), Status.OutboxTopic::records);
    Status.Timers timers =
        Objects.requireNonNullElse(status.timers(), new Status.Timers(0, false, null));
    Gauge timersSet = Gauge.of(sample, Kind.TIMERS);
    Instant nextDue = timers.nextDue();
    return List.of(
        new Tile(
            "Waiting", Gauge.of(sample, Kind.WAITING), Formats.text(inFlight) + " in flight", null),
        new Tile(
            "Failed",
            Gauge.of(sample, Kind.FAILED),
            Formats.text(redriven) + " being redriven",
            "/failed"),
        new Tile(
            "Outbox lag", Gauge.of(sample, Kind.LAG), Formats.text(records) + " unsent", "/outbox"),
        new Tile(
            "Timers",
            timers.more() ? timersSet.orMore() : timersSet,
            nextDue == null ? "none is set" : "next due " + Formats.fromNow(nextDue),
            "/timers"));
  }
}
