package dev.mailroom.chaos;

import static dev.mailroom.chaos.Plan.Code.CHANGES;
import static dev.mailroom.chaos.Plan.Code.OWN_CODE;
import static dev.mailroom.chaos.Plan.Code.ROUTES;
import static dev.mailroom.chaos.Plan.Extra.LAMBDA;
import static dev.mailroom.chaos.Plan.Extra.LETHAL;
import static dev.mailroom.chaos.Plan.Extra.SABOTAGE;
import static dev.mailroom.chaos.Plan.Source.COLLECTION;
import static dev.mailroom.chaos.Plan.Source.FIFO;
import static dev.mailroom.chaos.Plan.Source.MONGO_QUEUE;
import static dev.mailroom.chaos.Plan.Source.REDIS;
import static dev.mailroom.chaos.Plan.Source.SQS;
import static dev.mailroom.chaos.Plan.Store.DYNAMODB;
import static dev.mailroom.chaos.Plan.Store.MONGODB;
import static dev.mailroom.chaos.Plan.Store.POSTGRESQL;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;

/** The long fault test. It takes MESSAGES, FAULTS, SEED and TRIALS. */
public final class Chaos {
  private static final int MESSAGES = 100_000;
  private static final int FAULTS = 300;
  private static final int FEWEST_MESSAGES = 100;

  /** Trials mostly wait, so this many series run at once. */
  private static final int SIDE_BY_SIDE = 4;

  /** A trial, and how much it gets. */
  private record Share(Plan plan, int messages, int faults) {
    Share scaled(int allMessages, int allFaults) {
      return plan.has(SABOTAGE)
          ? this
          : new Share(
              plan,
              Math.max(FEWEST_MESSAGES, (int) ((long) messages * allMessages / MESSAGES)),
              Math.max(1, faults * allFaults / FAULTS));
    }
  }

  /**
   * The trials of a series run in turn, on servers and proxies that no other series uses. Without
   * the sabotage, the shares add up to the defaults. The fastest store gets the most.
   */
  private static final List<List<Share>> SERIES =
      List.of(
          List.of(
              new Share(Plan.of(MONGODB, REDIS, CHANGES), 1600, 12),
              new Share(Plan.of(MONGODB, FIFO, ROUTES), 800, 12),
              new Share(Plan.of(MONGODB, FIFO, CHANGES, LETHAL), 400, 4),
              new Share(Plan.of(MONGODB, SQS, ROUTES, LAMBDA), 400, 5),
              new Share(Plan.of(MONGODB, MONGO_QUEUE, OWN_CODE), 200, 4),
              new Share(Plan.of(MONGODB, REDIS, CHANGES, SABOTAGE), 200, 1)),
          List.of(
              new Share(Plan.of(DYNAMODB, SQS, CHANGES), 500, 9),
              new Share(Plan.of(DYNAMODB, FIFO, ROUTES), 1000, 14),
              new Share(Plan.of(DYNAMODB, REDIS, OWN_CODE), 300, 6),
              new Share(Plan.of(DYNAMODB, SQS, ROUTES, LAMBDA), 200, 4),
              new Share(Plan.of(DYNAMODB, REDIS, CHANGES, SABOTAGE), 200, 1)),
          List.of(
              new Share(Plan.of(POSTGRESQL, REDIS, OWN_CODE), 90_200, 100),
              new Share(Plan.of(POSTGRESQL, REDIS, OWN_CODE, SABOTAGE), 200, 1)),
          List.of(
              new Share(Plan.of(POSTGRESQL, SQS, OWN_CODE, LETHAL), 2000, 40),
              new Share(Plan.of(POSTGRESQL, FIFO, OWN_CODE), 1000, 40),
              new Share(Plan.of(POSTGRESQL, FIFO, ROUTES, LAMBDA), 1000, 40)),
          List.of(new Share(Plan.of(MONGODB, COLLECTION, CHANGES).onThreeMembers(), 400, 10)));

  private Chaos() {}

  public static void main(String[] args) {
    int status;
    try {
      List<List<Share>> series =
          choose(
              args.length > 3 ? args[3] : "", number(args, 0, MESSAGES), number(args, 1, FAULTS));
      Report report = run(series, number(args, 2, 1));
      System.out.println(report.toMarkdown());
      status = report.hasPassed() ? 0 : 1;
    } catch (Exception | AssertionError e) {
      e.printStackTrace();
      status = 2;
    }
    // The embedded SQS would keep the JVM alive.
    System.exit(status);
  }

  private static List<List<Share>> choose(String regex, int messages, int faults) {
    Pattern pattern = Pattern.compile(regex);
    List<List<Share>> chosen = new ArrayList<>();
    for (List<Share> series : SERIES) {
      chosen.add(
          series.stream()
              .filter(share -> pattern.matcher(share.plan.name()).find())
              .map(share -> share.scaled(messages, faults))
              .toList());
    }
    chosen.removeIf(List::isEmpty);
    if (chosen.isEmpty()) {
      throw new IllegalArgumentException(
          "TRIALS matches none of "
              + SERIES.stream().flatMap(List::stream).map(share -> share.plan.name()).toList());
    }
    return chosen;
  }

  private static Report run(List<List<Share>> series, int seed) throws Exception {
    Instant start = Instant.now();
    List<Callable<List<Report.Row>>> tasks = new ArrayList<>();
    series.forEach(shares -> tasks.add(() -> runInTurn(shares, seed)));
    ExecutorService threads = Executors.newFixedThreadPool(SIDE_BY_SIDE);
    List<Report.Row> rows = new ArrayList<>();
    for (Future<List<Report.Row>> done : threads.invokeAll(tasks)) {
      rows.addAll(done.get());
    }
    threads.shutdown();
    rows.sort(Comparator.comparing(row -> row.plan().store()));
    return new Report(rows, Duration.between(start, Instant.now()));
  }

  private static List<Report.Row> runInTurn(List<Share> shares, int seed) throws Exception {
    List<Report.Row> rows = new ArrayList<>();
    try (Servers servers = new Servers(shares.get(0).plan.members(), seed)) {
      for (Share share : shares) {
        rows.add(run(share, servers, new Random(31L * seed + share.plan.name().hashCode())));
      }
      System.err.println("requests that met trouble: " + servers.troubles());
    }
    return rows;
  }

  /** A trial that cannot finish counts as a violation, and the others still run. */
  private static Report.Row run(Share share, Servers servers, Random random) throws Exception {
    Instant start = Instant.now();
    Plan plan = share.plan;
    List<Fault> faults =
        plan.has(SABOTAGE) ? List.of(Fault.OUTAGE) : Fault.schedule(plan, share.faults, random);
    try (Trial trial = new Trial(plan, servers, random)) {
      Trial.Result result;
      try {
        result = trial.run(share.messages, faults);
      } catch (Exception | AssertionError e) {
        e.printStackTrace();
        result = new Trial.Result(EndState.EMPTY, List.of("unfinished: " + e.getClass()));
      }
      Duration time = Duration.between(start, Instant.now());
      Report.Row row = new Report.Row(plan, share.messages, faults.size(), result, time);
      System.err.println(row.toMarkdown());
      if (!row.hasPassed()) {
        System.err.println(plan.name() + " had the faults " + faults + "; see " + trial.folder());
        result.violations().stream().limit(10).forEach(System.err::println);
      }
      return row;
    }
  }

  private static int number(String[] args, int position, int otherwise) {
    return args.length > position ? Integer.parseInt(args[position]) : otherwise;
  }
}
