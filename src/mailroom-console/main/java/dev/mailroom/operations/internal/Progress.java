package dev.mailroom.operations.internal;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Counts the work of one long operation, and lets any thread stop it. It is thread-safe. */
public final class Progress {
  private final AtomicLong examined = new AtomicLong();
  private final AtomicLong done = new AtomicLong();
  private final Set<String> gaps = new ConcurrentSkipListSet<>();
  private final Consumer<Progress> listener;
  private volatile boolean stopped;

  public Progress() {
    this(unused -> {});
  }

  /** The operation's thread calls the listener after each page. */
  public Progress(Consumer<Progress> listener) {
    this.listener = listener;
  }

  /** Returns how many records the operation has looked at. */
  public long examined() {
    return examined.get();
  }

  /** Returns how many of those it has found, counted, sent or deleted. */
  public long done() {
    return done.get();
  }

  /** Has the operation return after its current page, with the result so far. */
  public void stop() {
    stopped = true;
  }

  public boolean isStopped() {
    return stopped;
  }

  /** Returns a line for each thing that could not be searched, so the result may lack matches. */
  public List<String> gaps() {
    return List.copyOf(gaps);
  }

  void addGap(String line) {
    gaps.add(line);
  }

  public void add(long moreExamined, long moreDone) {
    examined.addAndGet(moreExamined);
    done.addAndGet(moreDone);
    listener.accept(this);
  }
}
