package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import org.jspecify.annotations.Nullable;

/** The loop's claim on one message at its source. Its fields belong to {@link Leases}. */
final class Lease {
  /** What the source must be told next. */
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

  /** The latest time to send the acknowledgement, even if its batch is not full. */
  long sendBy;

  /** When a released message should come back. */
  long visibleAt;

  /** The message is kept only until it is acknowledged. */
  @Nullable Message message;

  /** A lease is in one request at a time, or an extension could arrive after the release. */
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
