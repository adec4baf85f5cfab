package dev.mailroom;

import org.jspecify.annotations.Nullable;

/**
 * Says that something every message needs, such as the store, is down. The poller pauses intake,
 * keeps its leases, counts no attempt, and tries one message at a time until one gets through.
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
