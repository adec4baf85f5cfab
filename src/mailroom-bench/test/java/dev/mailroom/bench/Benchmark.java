package dev.mailroom.bench;

import static java.time.Duration.ofMillis;

import dev.mailroom.internal.Suggestions;
import dev.mailroom.lambda.ColdStartBenchmark;
import java.time.Duration;
import java.util.List;

/** Prints the tables of docs/performance.md: those of the parts that are named, or all. */
public final class Benchmark {
  static final Duration ADDED_DELAY = ofMillis(20);

  private static final List<String> PARTS =
      List.of(
          "sqs",
          "cpu",
          "warmup",
          "backlog",
          "store",
          "skew",
          "sharing",
          "relay",
          "workers",
          "postgres",
          "quiet",
          "cold",
          "redis",
          "queue",
          "pipelines",
          "memory");

  private Benchmark() {}

  public static void main(String[] args) {
    int status = 0;
    try {
      for (String part : args.length == 0 ? PARTS : List.of(args)) {
        report(part);
      }
    } catch (Exception | AssertionError e) {
      e.printStackTrace();
      status = 1;
    }
    // The embedded SQS would keep the JVM alive.
    System.exit(status);
  }

  private static void report(String part) throws Exception {
    switch (part) {
      case "sqs" -> SqsBenchmark.reportConsumers();
      case "cpu" -> SqsBenchmark.reportCpu();
      case "warmup" -> SqsBenchmark.reportNewJvm();
      case "skew" -> SkewBenchmark.reportRoute();
      case "sharing" -> SkewBenchmark.reportSharing();
      case "relay" -> RelayBenchmark.report();
      case "workers" -> WorkersBenchmark.report();
      case "backlog" -> SqsBenchmark.reportBacklog();
      case "store" -> SqsBenchmark.reportStore();
      case "postgres" -> {
        SqsBenchmark.reportPostgres();
        QuietBenchmark.reportPostgres();
      }
      case "quiet" -> QuietBenchmark.report();
      case "cold" -> ColdStartBenchmark.report();
      case "redis" -> SourceBenchmark.reportRedis();
      case "queue" -> SourceBenchmark.reportQueue();
      case "pipelines" -> PipelineBenchmark.report();
      case "memory" -> MemoryBenchmark.report();
      default -> throw new IllegalArgumentException(Suggestions.unknown("part", part, PARTS));
    }
  }
}
