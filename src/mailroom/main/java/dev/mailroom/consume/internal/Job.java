package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import org.jspecify.annotations.Nullable;

/** A message that the loop holds, from its receive until it is settled. */
final class Job {
  /** A redrive ticket gives only its message's length, so assume the costliest JSON to parse. */
  private static final long BYTES_FOR_AN_UNSEEN_CHARACTER = 50;

  final Message message;
  final Lease lease;
  final BatchTimeouts.Batch batch;
  final @Nullable String group;

  /** The length of the body. For a redrive ticket it includes that of the failed message. */
  final int size;

  /** An estimate of the heap that the parsed body takes, in bytes. */
  final long parsedSize;

  /** The bytes to reserve for a run. It grows if an earlier run needed more. */
  volatile long memory;

  /** Whether it is running while an earlier job of its group is unfinished. */
  boolean runsEarly;

  /** Whether it has been let go, which can happen during an early run. */
  boolean isDropped;

  int failures;
  long dueAt;

  /** How often the iterator has thrown {@code RetryAfter} for it, and since when. */
  int postponements;

  long postponedSince;

  /** How often it has met an outage, and the breaker's count of recoveries at the first time. */
  int outages;

  long recoveriesBefore;

  Job(Message message, long bodySize, Lease lease, BatchTimeouts.Batch batch) {
    this.message = message;
    this.lease = lease;
    this.batch = batch;
    String length = message.attributes().get(Message.STANDS_FOR);
    int unseen = length != null && length.matches("\\d{1,7}") ? Integer.parseInt(length) : 0;
    this.size = message.body().length() + unseen;
    this.parsedSize = bodySize + unseen * BYTES_FOR_AN_UNSEEN_CHARACTER;
    this.memory = parsedSize;
    this.group = message.position().map(Message.Position::group).orElse(null);
  }
}
