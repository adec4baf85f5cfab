package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.HttpError;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.RedriveOptions;
import dev.mailroom.operations.internal.Refusal;
import dev.mailroom.operations.internal.Selection;
import dev.mailroom.store.spi.FailedHead;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Confirms redrives and purges, starts them, and shows their progress. */
public record JobPages(Deployment deployment, Redaction redaction, Jobs jobs) {
  /** A short job then ends before its page is first shown. */
  private static final long QUICK_MILLIS = 300;

  /**
   * A question to the user.
   *
   * @param filter leaves out the messages that fail while the user reads the question
   * @param expected the number of messages, as the form sends it
   * @param leftOut how many of them the action leaves alone by default
   * @param redriven how many of those that it acts on are being redriven
   */
  private record Confirmation(
      Filter filter,
      String expected,
      String checksum,
      @Nullable String id,
      @Nullable String cause,
      String back,
      long leftOut,
      long redriven,
      List<Map.Entry<String, Long>> destinations,
      RedriveOptions options) {}

  private record JobRow(
      String id,
      String name,
      String scope,
      String user,
      Instant startedAt,
      String ago,
      String state,
      String tone,
      long done,
      int percent,
      Job.@Nullable Outcome outcome,
      @Nullable String again) {}

  static RedriveOptions redriveOptions(Request request) {
    return new RedriveOptions(
        false, request.parameter("asNew").isPresent(), request.parameter("overrides").isPresent());
  }

  public View confirmRedrive(Request request, Progress progress) {
    Filter filter = Filter.of(request, redaction);
    Tally tally = Tally.of(failed(), filter.selection().untilNow(), progress);
    Selection counted = filter.upTo(tally.last()).selection();
    var dryRun = failed().redrive(counted, new RedriveOptions(true, false, false), progress);
    return confirm("Redrive", filter, tally, dryRun.tooOld(), dryRun.destinations());
  }

  public View confirmPurge(Request request, Progress progress) {
    Filter filter = Filter.of(request, redaction);
    Tally tally = Tally.of(failed(), filter.selection().untilNow(), progress);
    long kept = filter.selection().namesMessages() ? 0 : tally.redriven();
    if (kept > 0 && kept == tally.messages()) {
      String text = "These messages are being redriven, and their worker still needs them.";
      return View.note(200, "Nothing to purge", text, "/failed", "See what is left");
    }
    Tally doomed =
        new Tally(
            tally.messages() - kept,
            tally.redriven() - kept,
            tally.first(),
            tally.last(),
            tally.checksum());
    return confirm("Purge", filter, doomed, kept, Map.of());
  }

  private View confirm(
      String verb, Filter filter, Tally tally, long leftOut, Map<String, Long> destinations) {
    String template = verb.toLowerCase(Locale.ROOT);
    FailedHead head = tally.first();
    if (head == null) {
      String text = "These messages have been applied, edited or purged, or have failed anew.";
      return View.note(200, "Nothing to " + template, text, "/failed", "See what is left");
    }
    boolean isOne = filter.selection().id() != null;
    Confirmation question =
        new Confirmation(
            filter.upTo(tally.last()),
            String.valueOf(tally.messages()),
            String.valueOf(tally.checksum()),
            isOne ? head.id() : null,
            isOne || filter.causeId() != null ? redaction.causeOf(head) : null,
            isOne
                ? MessagePages.link(head.key())
                : filter.without("cause", "until").link("/failed"),
            leftOut,
            tally.redriven(),
            List.copyOf(destinations.entrySet()),
            RedriveOptions.DEFAULT);
    return new View(template, verb + " " + Formats.messages(tally.messages()) + "?", question);
  }

  public Reply redrive(Request request) {
    Job.Order order = order("Redrive", request);
    Selection selection = order.filter().selection();
    return start(
        order,
        request,
        progress -> {
          var result = failed().redrive(selection, order.options(), progress);
          return "Sent back %s. Each leaves the failed list once its worker has applied it.%s"
              .formatted(
                  Formats.messages(result.sent()),
                  left(result.tooOld(), "too old to check for duplicates"));
        });
  }

  public Reply purge(Request request) {
    Job.Order order = order("Purge", request);
    Selection selection = order.filter().selection();
    return start(
        order,
        request,
        progress -> {
          var result = failed().purge(selection, progress);
          return "Deleted %s.%s"
              .formatted(Formats.messages(result.deleted()), left(result.kept(), "being redriven"));
        });
  }

  private static String left(long count, String why) {
    return count == 0 ? "" : " Left out, as " + why + ": " + Formats.messages(count) + ".";
  }

  private Job.Order order(String verb, Request request) {
    // Only a confirmation sets this, so a form that has lost its fields does not select everything.
    request.required("until");
    Filter filter = Filter.of(request, redaction);
    return new Job.Order(
        verb,
        filter,
        redriveOptions(request),
        request.count("expected"),
        request.count("checksum"));
  }

  private Reply start(Job.Order order, Request request, Function<Progress, String> work) {
    return linkTo(
        jobs.start(
            order,
            request,
            progress -> {
              checkIsAsConfirmed(order, progress);
              return work.apply(progress);
            }));
  }

  /** A message can be stored well after the time that it carries, so a filter is not enough. */
  private void checkIsAsConfirmed(Job.Order order, Progress ofJob) {
    Progress progress =
        new Progress(
            own -> {
              if (ofJob.isStopped()) {
                own.stop();
              }
            });
    Tally now = Tally.of(failed(), order.filter().selection(), progress);
    if (!ofJob.isStopped() && now.checksum() != order.checksum()) {
      throw new Refusal("the messages have changed since you were asked, so confirm them again");
    }
  }

  public Reply stop(Request request) {
    Job job = find(request);
    if (!job.outcome.isDone()) {
      ActionLog.asked(request, "stop the job " + job.id);
      job.progress.stop();
    }
    return linkTo(job);
  }

  private static Reply linkTo(Job job) {
    Waits.isDoneWithin(job.outcome, QUICK_MILLIS);
    return new Reply.Redirect("/jobs/job?id=" + job.id);
  }

  public View show(Request request) {
    JobRow row = row(find(request));
    return new View("job", row.name, row).liveIf(row.outcome == null);
  }

  public View list() {
    List<JobRow> rows = jobs.all().stream().map(JobPages::row).toList();
    return new View("jobs", "Jobs", Map.of("rows", rows)).with(Liveness.WHILE_VISIBLE);
  }

  private Job find(Request request) {
    String id = request.required("id");
    return jobs.all().stream()
        .filter(job -> job.id.equals(id))
        .findFirst()
        .orElseThrow(
            () ->
                new HttpError(
                    404,
                    "This process does not know that job. It is old, or another replica runs it. The log has its result."));
  }

  private static JobRow row(Job job) {
    Job.Outcome outcome = job.outcome.isDone() ? job.outcome.join() : null;
    boolean isStopped = job.progress.isStopped();
    String state = isStopped ? "Stopping" : "Running";
    String tone = "";
    if (outcome != null) {
      state = outcome.isError() ? "Failed" : isStopped ? "Stopped" : "Done";
      tone = outcome.isError() ? "bad" : isStopped ? "warn" : "good";
    }
    long done = job.progress.done();
    return new JobRow(
        job.id,
        job.order.verb() + " of " + Formats.messages(job.order.expected()),
        job.order.filter().inWords(),
        job.user,
        job.startedAt,
        Formats.fromNow(job.startedAt),
        state,
        tone,
        done,
        (int) Math.min(100, 100 * done / Math.max(1, job.order.expected())),
        outcome,
        outcome != null && (outcome.isError() || isStopped)
            ? job.order.filter().link("/failed/" + job.order.verb().toLowerCase(Locale.ROOT))
            : null);
  }

  private FailedMessages failed() {
    return FailedMessages.inStore(deployment);
  }
}
