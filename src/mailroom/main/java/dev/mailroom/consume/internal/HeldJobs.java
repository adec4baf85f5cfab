package dev.mailroom.consume.internal;

import dev.mailroom.spi.Source.Delivery;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes jobs in and lets them go. It keeps a job's lease, its place in its group, its share of the
 * intake and its batch in step. Not thread-safe.
 */
record HeldJobs(Leases leases, PendingJobs pending, ReceiveLimiter limiter, BatchTimeouts batches) {
  /** Queues a delivery, and returns its job. For a message that is held already it returns null. */
  @Nullable Job hold(
      Delivery delivery, long parsedSize, BatchTimeouts.Batch batch, boolean goesFirst, long now) {
    Lease lease = leases.take(delivery, now);
    if (lease == null) {
      return null;
    }
    Job job = new Job(delivery.message(), parsedSize, lease, batch);
    batches.open(batch);
    limiter.hold(job);
    pending.add(job, goesFirst);
    return job;
  }

  void delay(Job job, long dueAt) {
    leases.setWaiting(job.lease, true);
    pending.delay(job, dueAt);
  }

  /** Has the leases of all jobs that have yet to start extended, even with the heartbeat off. */
  void keepWaitingLeases() {
    pending.forEachInLine(job -> leases.setWaiting(job.lease, true));
  }

  void acknowledge(Job job, long now) {
    // The source delivers no more of a group until we acknowledge the last one that we hold.
    boolean endsGroup = job.group != null && !pending.finish(job);
    leases.acknowledge(job.lease, endsGroup, now);
    remove(job);
  }

  /** Hands the job and the rest of its group back to the source. */
  void release(Job job, long visibleAt, long now) {
    drop(job, lease -> leases.release(lease, visibleAt, now));
  }

  /** Lets the leases of the job and of the rest of its group run out. */
  void leave(Job job) {
    drop(job, leases::forget);
  }

  private void drop(Job job, Consumer<Lease> how) {
    how.accept(job.lease);
    remove(job);
    for (Job follower : pending.dropFollowers(job)) {
      how.accept(follower.lease);
      remove(follower);
    }
  }

  private void remove(Job job) {
    job.isDropped = true;
    limiter.remove(job);
    batches.close(job.batch);
  }
}
