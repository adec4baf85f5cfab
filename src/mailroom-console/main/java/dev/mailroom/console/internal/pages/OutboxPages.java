package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.Request;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.OutboxRecords;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lists the outbox records that hold up their keys, and skips one. */
public record OutboxPages(Deployment deployment, Redaction redaction) {
  private static final int MOST_FOR_A_TOPIC = 50;

  private record Row(
      String id,
      String query,
      String topic,
      @Nullable String key,
      String age,
      long behind,
      boolean tried,
      @Nullable String problem) {}

  public View list(Request request) {
    List<Row> rows = rows();
    boolean isCut =
        rows.stream()
            .collect(Collectors.groupingBy(Row::topic, Collectors.counting()))
            .values()
            .stream()
            .anyMatch(count -> count >= MOST_FOR_A_TOPIC);
    boolean skipped = request.parameter("skipped").isPresent();
    Map<String, Object> model =
        Map.of("rows", rows, "limit", isCut ? MOST_FOR_A_TOPIC : 0, "skipped", skipped);
    return new View("outbox", "Outbox", model);
  }

  public View confirmSkip(Request request) {
    String id = request.required("id");
    return rows().stream()
        .filter(row -> row.id.equals(id))
        .findFirst()
        .map(row -> new View("skip", "Skip this record?", row))
        .orElseGet(OutboxPages::gone);
  }

  public Reply skip(Request request) {
    String id = request.required("id");
    ActionLog.asked(request, "skip the outbox record " + id);
    if (!new OutboxRecords(deployment).skip(id)) {
      return gone();
    }
    ActionLog.ended("moved the outbox record " + id + " to failed");
    return new Reply.Redirect("/outbox?skipped=1");
  }

  private static View gone() {
    String text = "A relay has sent it, or someone has skipped it.";
    return View.note(404, "This record no longer waits", text, "/outbox", "Back to the outbox");
  }

  private List<Row> rows() {
    return new OutboxRecords(deployment).list(MOST_FOR_A_TOPIC).stream().map(this::row).toList();
  }

  private Row row(OutboxRecords.Waiting record) {
    return new Row(
        record.id(),
        Formats.link("", Map.of("id", record.id())),
        record.topic(),
        redaction.payload(record.key()),
        Formats.age(record.ageSeconds()),
        record.behind(),
        record.problem() != null,
        redaction.payload(record.problem()));
  }
}
