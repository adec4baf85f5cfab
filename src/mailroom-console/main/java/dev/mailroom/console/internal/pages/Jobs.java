package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.Request;
import dev.mailroom.internal.Daemons;
import dev.mailroom.operations.internal.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** Runs jobs, and remembers the latest. It is thread-safe. */
public final class Jobs implements AutoCloseable {
  private static final int REMEMBERED = 50;
  private static final long CLOSE_MILLIS = 10_000;

  private final Executor executor = Daemons.named("console-job");
  private final List<Job> newestFirst = new ArrayList<>();

  /** Starts a job, unless the same one is running, as after a double click. */
  synchronized Job start(Job.Spec spec, Request request, Function<Progress, String> work) {
    for (Job job : newestFirst) {
      if (job.spec.equals(spec) && !job.outcome.isDone()) {
        return job;
      }
    }
    Job job = new Job(spec, ActionLog.userOf(request));
    String verb = spec.verb().toLowerCase(Locale.ROOT);
    ActionLog.asked(
        request,
        "%s %s, as the job %s%s: %s"
            .formatted(
                verb,
                Formats.messages(spec.expected()),
                job.id,
                ActionLog.describe(spec.options()),
                spec.filter().describe()));
    newestFirst.add(0, job);
    newestFirst
        .subList(Math.min(REMEMBERED, newestFirst.size()), newestFirst.size())
        .removeIf(old -> old.outcome.isDone());
    executor.execute(() -> job.run(work));
    return job;
  }

  synchronized List<Job> all() {
    return List.copyOf(newestFirst);
  }

  @Override
  public void close() {
    all().stream().filter(job -> !job.outcome.isDone()).forEach(job -> job.progress.stop());
    for (Job job : all()) {
      if (!Waits.isDoneWithin(job.outcome, CLOSE_MILLIS)) {
        String done = Formats.messages(job.progress.done());
        ActionLog.fellShort(
            "the console has closed, and left the job " + job.id + " after " + done);
      }
    }
  }
}
