package dev.mailroom.consume.internal;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that are not running. Each is ready, delayed until a retry, or waiting behind an
 * unfinished job of its group. A job that runs early keeps its place behind that one. Not
 * thread-safe.
 */
final class PendingJobs {
  private final Deque<Job> ready = new ArrayDeque<>();
  private final Queue<Job> delayed =
      new PriorityQueue<>(Comparator.comparingLong(job -> job.dueAt));

  /** For each group with an unfinished job, the jobs that wait behind that one. */
  private final Map<String, Deque<Job>> followers = new HashMap<>();

  private int following;

  /** Even with {@code goesFirst}, a job waits behind the others of its group. */
  void add(Job job, boolean goesFirst) {
    Deque<Job> line =
        job.group == null ? null : followers.putIfAbsent(job.group, new ArrayDeque<>());
    if (line == null && goesFirst) {
      ready.addFirst(job);
    } else if (line == null) {
      ready.add(job);
    } else {
      line.add(job);
      following++;
    }
  }

  /** Returns the next job that may start, without taking it. */
  @Nullable Job peek(long now) {
    while (!delayed.isEmpty() && delayed.element().dueAt <= now) {
      ready.add(delayed.remove());
    }
    return ready.peek();
  }

  /** Takes the job that {@link #peek} returned. The rest of its group waits until it ends. */
  Job take() {
    return ready.remove();
  }

  /** Visits the jobs that are ready or wait behind another of their group. */
  void forEachInLine(Consumer<Job> action) {
    ready.forEach(action);
    followers.values().forEach(line -> line.forEach(action));
  }

  boolean hasReadyWithoutOutage() {
    return ready.stream().anyMatch(job -> job.outages == 0);
  }

  /** Takes a job back, behind those that are ready. */
  void putBack(Job job) {
    ready.add(job);
  }

  void delay(Job job, long dueAt) {
    job.dueAt = dueAt;
    delayed.add(job);
  }

  /** Returns the job of its group that waits right behind an unfinished one. */
  @Nullable Job behind(Job job) {
    Deque<Job> line = followers.get(job.group);
    if (line == null) {
      return null;
    }
    return line.contains(job)
        ? line.stream().dropWhile(one -> !one.equals(job)).skip(1).findFirst().orElse(null)
        : line.peek();
  }

  /** Ends an early run that did not finish its job, which then waits for its normal turn. */
  void endEarlyRun(Job job) {
    job.runsEarly = false;
    Deque<Job> line = followers.get(job.group);
    if (!job.isDropped && line != null && !line.contains(job)) {
      ready.add(job);
    }
  }

  /** Lets the rest of a finished job's group move up, and returns whether any of it is left. */
  boolean finish(Job job) {
    Deque<Job> line = followers.get(job.group);
    if (line == null || line.isEmpty()) {
      followers.remove(job.group);
      return false;
    }
    following--;
    if (!job.runsEarly || !line.remove(job)) {
      Job next = line.remove();
      if (!next.runsEarly) {
        ready.add(next);
      }
    }
    return true;
  }

  /** Removes the jobs behind one that will not finish here, since they must not overtake it. */
  List<Job> dropFollowers(Job job) {
    Deque<Job> line = followers.remove(job.group);
    if (line == null) {
      return List.of();
    }
    following -= line.size();
    return List.copyOf(line);
  }

  List<Job> takeDelayedPast(long time) {
    List<Job> jobs = delayed.stream().filter(job -> job.dueAt > time).toList();
    delayed.removeIf(job -> job.dueAt > time);
    return jobs;
  }

  List<Job> takeReady() {
    List<Job> jobs = List.copyOf(ready);
    ready.clear();
    return jobs;
  }

  int ready() {
    return ready.size();
  }

  int following() {
    return following;
  }
}
