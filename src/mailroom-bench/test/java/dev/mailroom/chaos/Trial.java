package dev.mailroom.chaos;

import dev.mailroom.chaos.Plan.Extra;
import dev.mailroom.chaos.Plan.Source;
import dev.mailroom.chaos.Weather.Trouble;
import dev.mailroom.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Feeds replicas a part at a time, strikes while each part is under way, and checks the end. */
final class Trial implements AutoCloseable {
  private static final Duration BAD_WEATHER = Duration.ofMillis(1500);

  /** The next fault comes after this long without progress. A part may be all bad or repeats. */
  private static final Duration PAUSE = Duration.ofSeconds(15);

  /** Longer than any lease, back-off or time-out, so this long without progress is a violation. */
  private static final Duration STANDSTILL = Duration.ofMinutes(2);

  record Result(EndState end, List<String> violations) {}

  private final Plan plan;
  private final Servers servers;
  private final Random random;
  private final Path folder;
  private final Pipe pipe;
  private final Shelf shelf;
  private final Replicas replicas;
  private final List<String> violations = new ArrayList<>();
  private int pauses;

  Trial(Plan plan, Servers servers, Random random) throws IOException {
    this.plan = plan;
    this.servers = servers;
    this.random = random;
    String name = "t" + UUID.randomUUID().toString().substring(0, 8);
    folder = Files.createDirectory(Path.of("target", "chaos-" + name).toAbsolutePath());
    shelf = servers.newShelf(plan.store(), name);
    pipe = new Pipe(plan, servers, name);
    replicas = new Replicas(new ConfigFile(plan, shelf, pipe), folder, servers.endpoints());
  }

  Result run(int messages, List<Fault> faults) throws Exception {
    Workload workload = new Workload(plan, messages);
    List<Input> inputs = workload.inputs(random);
    List<Input> sends = workload.sends(inputs, random);
    int parts = faults.size();
    for (int part = 0; part < parts; part++) {
      awaitReplicas();
      long before = shelf.progress();
      pipe.send(sends.subList(sends.size() * part / parts, sends.size() * (part + 1) / parts));
      long wanted = Math.max(before + 1, messages * (part - 1L) / parts);
      await(shelf::progress, now -> now >= wanted, Duration.ofMillis(100), PAUSE);
      strike(faults.get(part));
    }
    awaitReplicas();
    Program first = replicas.get(0);
    Program second = replicas.get(1);
    awaitEnd(inputs);
    if (!plan.has(Extra.LETHAL)
        && !(first.isAlive() && (second.isAlive() || plan.has(Extra.LAMBDA)))) {
      violations.add("stalled: a process ended by itself after the last fault");
    }
    replicas.drain();
    EndState end = EndState.read(shelf, pipe);
    violations.addAll(Checker.check(inputs, end, plan.source() == Source.FIFO));
    if (plan.has(Extra.LAMBDA) && replicas.doneByLambda() == 0) {
      violations.add("stalled: the Lambda function finished no message");
    }
    return new Result(end, violations);
  }

  private void awaitReplicas() throws Exception {
    Instant end = Instant.now().plus(STANDSTILL);
    while (!replicas.supervise()) {
      if (Instant.now().isAfter(end)) {
        throw new IllegalStateException("the replicas do not start; see " + folder);
      }
      Thread.sleep(100);
    }
  }

  /** How far the replicas are from having nothing left to do. */
  private record Backlog(long messages, long records, long timers) {
    boolean isEmpty() {
      return messages <= 0 && records == 0 && timers == 0;
    }
  }

  /** The replicas that lived through the faults must finish the work, with no fresh start. */
  private void awaitEnd(List<Input> inputs) throws Exception {
    int lost = plan.has(Extra.SABOTAGE) ? Sabotage.LOST_MESSAGES : 0;
    long bad = inputs.stream().skip(lost).filter(Input::mustFail).count();
    Supplier<Backlog> backlog =
        () -> {
          long unfailed = Math.max(0, bad - Set.copyOf(shelf.failed()).size());
          Shelf.Counts counts = shelf.counts();
          long unmarked = Math.max(0, inputs.size() - bad - lost - counts.marks());
          return new Backlog(unfailed + unmarked, counts.records(), counts.timers());
        };
    if (!await(backlog, Backlog::isEmpty, Duration.ofSeconds(1), STANDSTILL)) {
      violations.add("stalled: the replicas stopped at " + backlog.get());
    }
  }

  /** Keeps the replicas running until a measure is reached. It is false if that stops changing. */
  private <T> boolean await(
      Supplier<T> measure, Predicate<T> isReached, Duration interval, Duration patience)
      throws Exception {
    T last = null;
    Instant end = Instant.MAX;
    for (T now = measure.get(); !isReached.test(now); now = measure.get()) {
      if (!now.equals(last)) {
        end = Instant.now().plus(patience);
      } else if (Instant.now().isAfter(end)) {
        return false;
      }
      last = now;
      replicas.supervise();
      Thread.sleep(interval.toMillis());
    }
    return true;
  }

  private void strike(Fault fault) throws Exception {
    Program victim = replicas.get(random.nextInt(Replicas.COUNT));
    switch (fault) {
      case SIGKILL -> victim.close();
      case SIGTERM -> victim.terminate().awaitEnd();
      case SIGSTOP -> {
        victim.signal("STOP");
        Thread.sleep(
            (pauses++ % 4 == 0 ? Fault.PAST_A_RELAYS_LEASE : Fault.PAST_A_LEASE).toMillis());
        victim.signal("CONT");
      }
      case RENAME -> {
        replicas.deploy();
        victim.terminate().awaitEnd();
      }
      case RESTART_MONGODB -> servers.mongo().restartPrimary();
      case STEP_DOWN -> servers.mongo().stepDown();
      case RESTART_POSTGRESQL -> servers.restartPostgres();
      case RESTART_REDIS -> {
        servers.redis.takeDown();
        servers.redis.bringBack();
      }
      default -> {
        servers.setWeather(Trouble.valueOf(fault.name()));
        Thread.sleep(BAD_WEATHER.toMillis());
        servers.setWeather(Trouble.NONE);
      }
    }
  }

  /** Where the replicas' logs are. */
  Path folder() {
    return folder;
  }

  @Override
  public void close() {
    replicas.close();
  }
}
