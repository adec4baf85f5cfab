package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import org.jspecify.annotations.Nullable;

/** A message that the loop holds, from its receive until it is settled. */
final class Job {
  /** A ticket tells only the length of its message, which may be all small objects. */
  private static final long BYTES_FOR_AN_UNSEEN_CHARACTER = 50;

  final Message message;
  final Lease lease;
  final BatchTimeouts.Batch batch;
  final @Nullable String group;

  /** The characters that running it takes, which for a ticket are those of another message. */
  final int size;

  /** About the bytes that it takes once it is parsed. */
  final long parsedSize;

  /** The bytes to reserve for a run, which an earlier one may have found to be more. */
  volatile long memory;

  int failures;
  long dueAt;

  /** How often it has asked to wait, and since when. */
  int postponements;

  long postponedSince;

  /** How often it has met an outage, and how many outages had ended before the first of those. */
  int outages;

  long recoveriesBefore;

  Job(Message message, long bodySize, Lease lease, BatchTimeouts.Batch batch) {
    this.message = message;
    this.lease = lease;
    this.batch = batch;
    String standsFor = message.attributes().get(Message.STANDS_FOR);
    this.size =
        message.body().length()
            + (standsFor != null && standsFor.matches("\\d{1,7}")
                ? Integer.parseInt(standsFor)
                : 0);
    this.parsedSize = bodySize + (size - message.body().length()) * BYTES_FOR_AN_UNSEEN_CHARACTER;
    this.memory = parsedSize;
    this.group = message.position().map(Message.Position::group).orElse(null);
  }
}
