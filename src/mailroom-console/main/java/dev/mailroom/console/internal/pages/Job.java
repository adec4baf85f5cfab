package dev.mailroom.console.internal.pages;

import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.RedriveOptions;
import java.time.Instant;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A redrive or a purge that runs in the background. It is thread-safe. */
final class Job {
  final String id = UUID.randomUUID().toString();
  final Progress progress = new Progress();
  final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  final Instant startedAt = Instant.now();
  final Spec spec;
  final String user;

  /**
   * What the job is to do, as a user has confirmed it.
   *
   * @param verb "Redrive" or "Purge"
   * @param expected how many messages the confirmation named
   * @param checksum the {@link SelectionSummary#checksum} of those messages
   */
  record Spec(String verb, Filter filter, RedriveOptions options, long expected, long checksum) {}

  record Outcome(String words, boolean isError) {}

  Job(Spec spec, String user) {
    this.spec = spec;
    this.user = user;
  }

  /** Does the work, which returns its result in words. */
  void run(Function<Progress, String> work) {
    Outcome ended;
    try {
      StringJoiner words = new StringJoiner(" ").add(work.apply(progress));
      if (progress.isStopped()) {
        words.add("The job was stopped, so messages may be left.");
      }
      progress.gaps().forEach(gap -> words.add(Formats.sentence(gap)));
      ended = new Outcome(words.toString(), false);
    } catch (RuntimeException | Error e) {
      String done = "The job ended after " + Formats.messages(progress.done()) + ". ";
      ended = new Outcome(done + Errors.describe(e), true);
    }
    if (ended.isError || progress.isStopped()) {
      ActionLog.fellShort("the job " + id + " did not finish. " + ended.words);
    } else {
      ActionLog.ended("the job " + id + " has ended. " + ended.words);
    }
    outcome.complete(ended);
  }
}
