package dev.mailroom.replay.internal;

import dev.mailroom.Outage;
import dev.mailroom.config.internal.ReplayedWorker;
import dev.mailroom.internal.Digest;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.spi.Mark;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;

/**
 * The store's note of a replay that has not yet ended without failures. A repaired document needs
 * no checkpoint, as it no longer differs. The note keeps what a second call could not work out.
 *
 * @param id names the marks of what the replay has published
 * @param since fixed at the first call, because an age such as {@code 7d} moves on
 */
record ReplayNote(String key, String id, Instant startedAt, Instant since, boolean isResumed) {
  /** A resumed replay needs the marks of what it has published, so the note expires first. */
  private static final Duration LIFETIME = Mark.LIFETIME.minusDays(1);

  /** Returns the note of the unfinished replay with the same routes and options, or a new one. */
  static ReplayNote find(Notes notes, ReplayedWorker worker, ReplayOptions options) {
    String key =
        "replay:"
            + Digest.of(
                worker.name(),
                worker.fingerprint(),
                options.sinceAsGiven(),
                "" + options.publishes());
    return notes
        .get(key)
        .map(text -> text.split(" ", -1))
        .map(
            words ->
                new ReplayNote(
                    key, words[0], Instant.parse(words[1]), Instant.parse(words[2]), true))
        .orElseGet(
            () ->
                new ReplayNote(
                    key, UUID.randomUUID().toString(), Instant.now(), options.since(), false));
  }

  void save(Notes notes) {
    if (!isResumed && !notes.replace(key, null, id + " " + startedAt + " " + since, LIFETIME)) {
      throw new Outage("the same replay was started elsewhere meanwhile; wait for it to end");
    }
  }
}
