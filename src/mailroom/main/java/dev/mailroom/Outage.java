package dev.mailroom;

import org.jspecify.annotations.Nullable;

/**
 * Throw this when something that every message needs, such as a database, is down. The poller
 * pauses intake, keeps its leases, counts no attempt, and tries one message at a time until one
 * succeeds.
 */
public final class Outage extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The description is logged, so keep payloads and credentials out of it. */
  public Outage(String description) {
    super(description);
  }

  public Outage(String description, @Nullable Throwable cause) {
    super(description, cause);
  }
}
