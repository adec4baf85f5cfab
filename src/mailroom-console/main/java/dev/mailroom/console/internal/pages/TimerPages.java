package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.Request;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Page;
import dev.mailroom.operations.internal.WaitingTimers;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lists the waiting timers, and cancels one. */
public record TimerPages(Deployment deployment, Redaction redaction) {
  private static final int PAGE = 50;
  private static final int EXCERPT = 200;

  private record Row(
      String id,
      String topic,
      @Nullable String key,
      Instant dueAt,
      String due,
      @Nullable String body) {}

  private record Listing(
      List<Row> rows, boolean cancelled, @Nullable String first, @Nullable String next) {}

  public View list(Request request) {
    String after = request.parameter("after").orElse("");
    Page<WaitingTimers.Waiting> page = new WaitingTimers(deployment).list(after, PAGE);
    String next = page.next();
    Listing listing =
        new Listing(
            page.items().stream().map(one -> row(one, Text.shorten(one.body(), EXCERPT))).toList(),
            request.parameter("cancelled").isPresent(),
            after.isEmpty() ? null : "/timers",
            next == null ? null : Formats.link("/timers", Map.of("after", next)));
    return new View("timers", "Timers", listing);
  }

  public View confirmCancel(Request request) {
    return new WaitingTimers(deployment)
        .get(request.required("id"))
        .map(
            one ->
                new View("cancel", "Cancel this timer?", row(one, JsonIndenter.indent(one.body()))))
        .orElseGet(TimerPages::gone);
  }

  public Reply cancel(Request request) {
    String id = request.required("id");
    ActionLog.asked(request, "cancel the timer " + id);
    if (!new WaitingTimers(deployment).cancel(id)) {
      return gone();
    }
    ActionLog.ended("cancelled the timer " + id);
    return new Reply.Redirect("/timers?cancelled=1");
  }

  private static View gone() {
    String text = "It has fired, or it has been cancelled or set again.";
    return View.note(404, "This timer no longer waits", text, "/timers", "Back to the timers");
  }

  private Row row(WaitingTimers.Waiting timer, String body) {
    return new Row(
        timer.id(),
        timer.topic(),
        redaction.payload(timer.key()),
        timer.dueAt(),
        Formats.fromNow(timer.dueAt()),
        redaction.payload(body));
  }
}
