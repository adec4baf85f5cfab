package dev.mailroom.consume.internal;

import dev.mailroom.Outage;
import java.time.Duration;

/** What happens to a message after a run. */
sealed interface RunOutcome {
  /** It succeeded, or it is safe with a dead-letter sink. */
  record Acknowledge() implements RunOutcome {}

  /** It failed, and has a retry left. */
  record Retry(Duration delay, Throwable failure) implements RunOutcome {}

  /** The iterator asked for a later try. */
  record Postpone(Duration delay) implements RunOutcome {}

  /** The loop itself ended the run, and starts it again. */
  record Again(Duration delay) implements RunOutcome {}

  /** It is not to blame, and runs again when the outage may be over. */
  record Wait(Outage outage) implements RunOutcome {}

  /** It is the source's to deliver again or to dead-letter. */
  record Leave() implements RunOutcome {}
}
