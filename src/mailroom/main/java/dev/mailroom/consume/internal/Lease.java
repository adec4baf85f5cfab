package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import org.jspecify.annotations.Nullable;

/** The loop's claim on one message at its source. Its fields belong to {@link Leases}. */
final class Lease {
  /** What the source should be told. */
  enum PendingAction {
    KEEP,
    ACKNOWLEDGE,
    RELEASE
  }

  final String sourceId;
  String handle;
  long receivedAt;
  long endsAt;
  boolean heartbeat;
  PendingAction action = PendingAction.KEEP;
  long decidedAt;

  /** When an acknowledgement stops waiting for company. */
  long sendBy;

  /** When a released message should come back. */
  long visibleAt;

  /** Until it is acknowledged. */
  @Nullable Message message;

  /** Only one request at a time, or an extension could land after the release. */
  boolean inRequest;

  int failures;
  long notBefore = Long.MIN_VALUE;

  Lease(String sourceId, String handle) {
    this.sourceId = sourceId;
    this.handle = handle;
  }

  boolean canSend(long now) {
    return !inRequest && now >= notBefore;
  }
}
