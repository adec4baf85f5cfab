package dev.mailroom.lambda.internal;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.Metrics;
import dev.mailroom.Metrics.Meters;
import dev.mailroom.Metrics.Time;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Collects an invocation's metrics, and prints them in CloudWatch's embedded metric format. */
public final class EmbeddedMetrics implements Metrics, Metrics.Meters {
  private static final String NAMESPACE = "Mailroom";
  private static final String DIMENSION = "FunctionName";
  private static final String OUTBOX_AGE = "OutboxAgeSeconds";

  /** CloudWatch takes at most this many values of one metric from a line. */
  private static final int MAX_VALUES = 100;

  private final Map<Count, Integer> counts = new EnumMap<>(Count.class);
  private final Map<Time, Deque<Double>> times = new EnumMap<>(Time.class);

  /** A function runs only one worker, so the function's name is the only dimension. */
  @Override
  public Meters meters(String worker, String topic) {
    return this;
  }

  @Override
  public synchronized void count(Count count) {
    counts.merge(count, 1, Integer::sum);
  }

  @Override
  public synchronized void time(Time time, Duration duration) {
    times
        .computeIfAbsent(time, unused -> new ArrayDeque<>())
        .add(duration.toSeconds() * 1e3 + duration.toNanosPart() / 1e6);
  }

  /** Prints the metrics that were collected since the last call, if there are any. */
  public synchronized void flush(@Nullable String function) {
    while (!counts.isEmpty() || !times.isEmpty()) {
      Line line = new Line(function);
      if (!counts.isEmpty()) {
        for (Count count : Count.values()) {
          line.declare(name(count), "Count").put(name(count), counts.getOrDefault(count, 0));
        }
      }
      times.forEach(
          (time, waiting) -> {
            ArrayNode values = line.declare(name(time), "Milliseconds").putArray(name(time));
            while (values.size() < MAX_VALUES && !waiting.isEmpty()) {
              values.add(waiting.remove());
            }
          });
      counts.clear();
      times.values().removeIf(Deque::isEmpty);
      System.out.println(line.root);
    }
  }

  public static void printOutboxAge(Duration age, @Nullable String function) {
    System.out.println(
        new Line(function).declare(OUTBOX_AGE, "Seconds").put(OUTBOX_AGE, age.toSeconds()));
  }

  public static void printFailed(long records, @Nullable String function) {
    if (records > 0) {
      String name = name(Count.FAILED);
      System.out.println(new Line(function).declare(name, "Count").put(name, records));
    }
  }

  private static String name(Count count) {
    return count.name().charAt(0) + count.name().substring(1).toLowerCase(Locale.ROOT);
  }

  private static String name(Time time) {
    return switch (time) {
      case HANDLER -> "HandlerTime";
      case COMMIT -> "CommitTime";
      case AGE -> "MessageAge";
    };
  }

  private static final class Line {
    final ObjectNode root = JsonNodeFactory.instance.objectNode();
    private final ArrayNode declared;

    Line(@Nullable String function) {
      ObjectNode aws = root.putObject("_aws").put("Timestamp", System.currentTimeMillis());
      ObjectNode directive = aws.putArray("CloudWatchMetrics").addObject();
      directive.put("Namespace", NAMESPACE).putArray("Dimensions").addArray().add(DIMENSION);
      declared = directive.putArray("Metrics");
      root.put(DIMENSION, function);
    }

    /** Declares a metric, and returns the object in which the caller puts its value. */
    ObjectNode declare(String name, String unit) {
      declared.addObject().put("Name", name).put("Unit", unit);
      return root;
    }
  }
}
