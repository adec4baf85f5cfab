package dev.mailroom.consume;

import dev.mailroom.Message;
import org.jspecify.annotations.Nullable;

/** A message that the loop holds, from its receive until it is settled. */
final class Job {
  final Message message;
  final Lease lease;
  final Batches.Batch batch;
  final @Nullable String group;
  int failures;
  long dueAt;

  Job(Message message, Lease lease, Batches.Batch batch) {
    this.message = message;
    this.lease = lease;
    this.batch = batch;
    this.group = message.position().map(Message.Position::group).orElse(null);
  }
}
