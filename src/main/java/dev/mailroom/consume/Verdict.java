package dev.mailroom.consume;

import dev.mailroom.Outage;
import java.time.Duration;

/** What happens to a message after a run. */
sealed interface Verdict {
  /** It succeeded, or it is safe with a dead-letter sink. */
  record Acknowledge() implements Verdict {}

  /** It failed, and has a retry left. */
  record Retry(Duration delay, Throwable failure) implements Verdict {}

  /** The iterator asked for a later try. */
  record Postpone(Duration delay) implements Verdict {}

  /** The loop itself ended the run, and starts it again. */
  record Again(Duration delay) implements Verdict {}

  /** It is not to blame, and runs again when the outage may be over. */
  record Wait(Outage outage) implements Verdict {}

  /** It is the source's to deliver again or to dead-letter. */
  record Leave() implements Verdict {}
}
