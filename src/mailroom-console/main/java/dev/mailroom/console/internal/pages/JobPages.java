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
   * What a confirmation form shows and sends back.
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
    SelectionSummary summary =
        SelectionSummary.of(failed(), filter.selection().untilNow(), progress);
    Selection counted = filter.upTo(summary.last()).selection();
    var dryRun = failed().redrive(counted, new RedriveOptions(true, false, false), progress);
    return confirm("Redrive", filter, summary, dryRun.tooOld(), dryRun.destinations());
  }

  public View confirmPurge(Request request, Progress progress) {
    Filter filter = Filter.of(request, redaction);
    SelectionSummary summary =
        SelectionSummary.of(failed(), filter.selection().untilNow(), progress);
    long kept = filter.selection().namesMessages() ? 0 : summary.redriven();
    if (kept > 0 && kept == summary.messages()) {
      String text = "These messages are being redriven, and their worker still needs them.";
      return View.note(200, "Nothing to purge", text, "/failed", "See what is left");
    }
    SelectionSummary toDelete =
        new SelectionSummary(
            summary.messages() - kept,
            summary.redriven() - kept,
            summary.first(),
            summary.last(),
            summary.checksum());
    return confirm("Purge", filter, toDelete, kept, Map.of());
  }

  private View confirm(
      String verb,
      Filter filter,
      SelectionSummary summary,
      long leftOut,
      Map<String, Long> destinations) {
    String template = verb.toLowerCase(Locale.ROOT);
    FailedHead head = summary.first();
    if (head == null) {
      String text = "These messages have been applied, edited or purged, or have failed anew.";
      return View.note(200, "Nothing to " + template, text, "/failed", "See what is left");
    }
    boolean isOne = filter.selection().id() != null;
    Confirmation question =
        new Confirmation(
            filter.upTo(summary.last()),
            String.valueOf(summary.messages()),
            String.valueOf(summary.checksum()),
            isOne ? head.id() : null,
            isOne || filter.causeId() != null ? redaction.causeOf(head) : null,
            isOne
                ? MessagePages.link(head.key())
                : filter.without("cause", "until").link("/failed"),
            leftOut,
            summary.redriven(),
            List.copyOf(destinations.entrySet()),
            RedriveOptions.DEFAULT);
    return new View(template, verb + " " + Formats.messages(summary.messages()) + "?", question);
  }

  public Reply redrive(Request request) {
    Job.Spec spec = spec("Redrive", request);
    Selection selection = spec.filter().selection();
    return start(
        spec,
        request,
        progress -> {
          var result = failed().redrive(selection, spec.options(), progress);
          return "Sent back %s. Each leaves the failed list once its worker has applied it.%s"
              .formatted(
                  Formats.messages(result.sent()),
                  left(result.tooOld(), "too old to check for duplicates"));
        });
  }

  public Reply purge(Request request) {
    Job.Spec spec = spec("Purge", request);
    Selection selection = spec.filter().selection();
    return start(
        spec,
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

  private Job.Spec spec(String verb, Request request) {
    // Only a confirmation sets this, so a form that has lost its fields does not select everything.
    request.required("until");
    Filter filter = Filter.of(request, redaction);
    return new Job.Spec(
        verb,
        filter,
        redriveOptions(request),
        request.count("expected"),
        request.count("checksum"));
  }

  private Reply start(Job.Spec spec, Request request, Function<Progress, String> work) {
    return linkTo(
        jobs.start(
            spec,
            request,
            progress -> {
              checkIsAsConfirmed(spec, progress);
              return work.apply(progress);
            }));
  }

  /**
   * Refuses a job whose messages are not those that the user was shown. The filter's end time does
   * not ensure that, because a message can be stored well after its time of failure.
   */
  private void checkIsAsConfirmed(Job.Spec spec, Progress ofJob) {
    Progress progress =
        new Progress(
            own -> {
              if (ofJob.isStopped()) {
                own.stop();
              }
            });
    SelectionSummary now = SelectionSummary.of(failed(), spec.filter().selection(), progress);
    if (!ofJob.isStopped() && now.checksum() != spec.checksum()) {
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
        job.spec.verb() + " of " + Formats.messages(job.spec.expected()),
        job.spec.filter().inWords(),
        job.user,
        job.startedAt,
        Formats.fromNow(job.startedAt),
        state,
        tone,
        done,
        (int) Math.min(100, 100 * done / Math.max(1, job.spec.expected())),
        outcome,
        outcome != null && (outcome.isError() || isStopped)
            ? job.spec.filter().link("/failed/" + job.spec.verb().toLowerCase(Locale.ROOT))
            : null);
  }

  private FailedMessages failed() {
    return FailedMessages.inStore(deployment);
  }
}
