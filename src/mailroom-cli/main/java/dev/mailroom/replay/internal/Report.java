package dev.mailroom.replay.internal;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The counts of a replay, with a few examples of its changes and of each cause of failure. */
public final class Report {
  private static final int SAMPLES = 5;
  private static final int EXAMPLES = 10;
  private static final int CAUSES = 20;

  /** What a replay counts. */
  public enum Count {
    /** The events that were run through today's routes. */
    EVENTS,
    /** The events that the worker has not applied, and that are left to it. */
    WAITING,
    /** The events that left {@code failed} by a purge, an expiry or an edit. */
    WITHDRAWN,
    CHANGED,
    /** The changed documents that did not exist. */
    CREATED,
    /** The changed documents that no longer exist. */
    REMOVED,
    UNCHANGED,
    /** The events and documents that failed. */
    FAILED,
    /** The documents that events from before {@code --since} would change. */
    DIFFERING_EARLIER,
    PUBLISHED,
    PUBLISHED_BEFORE
  }

  /** One cause of failure, how often it occurred, and the first events or documents that had it. */
  public record Failure(String cause, long count, List<String> examples) {}

  private final Map<Count, Long> counts = new EnumMap<>(Count.class);
  private final Map<String, Failure> failures = new LinkedHashMap<>();
  private final List<Difference> samples = new ArrayList<>();

  Report copy() {
    Report copy = new Report();
    copy.counts.putAll(counts);
    copy.failures.putAll(failures);
    return copy;
  }

  void count(Count what) {
    counts.merge(what, 1L, Long::sum);
  }

  void changed(Difference difference) {
    count(Count.CHANGED);
    if (difference.kind() != Count.CHANGED) {
      count(difference.kind());
    }
    if (samples.stream().filter(one -> one.kind() == difference.kind()).count() < SAMPLES) {
      samples.add(difference);
    }
  }

  void failed(String what, String cause) {
    count(Count.FAILED);
    String group = failures.size() < CAUSES || failures.containsKey(cause) ? cause : "other causes";
    Failure known = failures.getOrDefault(group, new Failure(group, 0, List.of()));
    List<String> examples =
        Stream.concat(known.examples.stream(), Stream.of(what)).limit(EXAMPLES).toList();
    failures.put(group, new Failure(group, known.count + 1, examples));
  }

  public long get(Count what) {
    return counts.getOrDefault(what, 0L);
  }

  public List<Failure> failures() {
    return List.copyOf(failures.values());
  }

  public List<Difference> samples() {
    return List.copyOf(samples);
  }
}
