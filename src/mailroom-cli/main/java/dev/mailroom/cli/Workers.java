package dev.mailroom.cli;

import static dev.mailroom.internal.LogContext.LOG;
import static java.util.stream.Collectors.joining;

import dev.mailroom.Outage;
import dev.mailroom.config.internal.SharedTargets;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.State;
import dev.mailroom.outbox.Relay;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.worker.Topology;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the workers and the relay of one command. Without workers it runs only the relay. */
final class Workers implements AutoCloseable {
  private static final long CHECK_MILLIS = 300;
  private static final long STOP_CHECK_MILLIS = 20;

  /** SQS's counts are approximate and a message may be between topics, so one check is too few. */
  private static final int EMPTY_CHECKS = 4;

  final Topology topology;
  private final StoreOutbox outbox;

  /** The warning for each loop whose new channel writes a target that an earlier channel wrote. */
  private final Map<ConsumerLoop, String> newChannelWarnings = new LinkedHashMap<>();

  private @Nullable Relay relayAlone;

  /** Checks every worker's store, pipelines and destinations. */
  Workers(Wiring wiring, List<String> names) {
    topology = wiring.topology(names);
    wiring.store().verify();
    names.stream()
        .flatMap(name -> wiring.config().publishedBy(name).stream())
        .distinct()
        .forEach(wiring::verifyDestination);
    outbox = StoreOutbox.of(wiring.store());
    for (Topology.Reader reader : topology.readers()) {
      if (reader.source().history().isPresent()) {
        new SharedTargets(wiring, reader.worker())
            .alreadyWrittenFrom(reader.source())
            .ifPresent(
                target -> newChannelWarnings.put(reader.loop(), newChannelWarning(reader, target)));
      }
    }
    newChannelWarnings.values().forEach(LOG::warn);
  }

  private static String newChannelWarning(Topology.Reader reader, String target) {
    return ("the worker %s reads \"%s\" on a new channel, which cannot give its events the order that an earlier one gave them in \"%s\";"
            + " to repair that target, go back to the earlier channel and run mailroom replay %1$s")
        .formatted(reader.worker(), reader.source().name(), target);
  }

  /** Throws if a new channel's writes lost in a target that an earlier channel had filled. */
  void checkWasNoRepair() {
    newChannelWarnings.forEach(
        (loop, warning) -> {
          if (loop.lateMessages() > 0) {
            throw new CommandFailed(
                loop.lateMessages() + " messages lost to stored values: " + warning);
          }
        });
  }

  void start() {
    if (topology.readers().isEmpty()) {
      relayAlone = outbox.startRelay();
    } else {
      topology.start();
    }
  }

  /** Waits for the stop signal or, when draining, until every source and the outbox are empty. */
  void await(CountDownLatch stop, boolean drain) throws InterruptedException {
    while (awaitEmptyChecks(stop, drain)) {
      // A poll in progress can still return messages that the counts missed.
      long before = receivedMessages();
      loops().forEach(ConsumerLoop::stop);
      while (loops().anyMatch(loop -> loop.state() != State.STOPPED)
          && receivedMessages() == before) {
        if (stop.await(STOP_CHECK_MILLIS, TimeUnit.MILLISECONDS)) {
          return;
        }
      }
      if (receivedMessages() == before && areDrained()) {
        return;
      }
      loops().forEach(ConsumerLoop::start);
    }
  }

  /** Returns true after several empty checks in a row, or false on the stop signal. */
  private boolean awaitEmptyChecks(CountDownLatch stop, boolean drain) throws InterruptedException {
    int emptyChecks = 0;
    long received = receivedMessages();
    while (emptyChecks < EMPTY_CHECKS && !stop.await(CHECK_MILLIS, TimeUnit.MILLISECONDS)) {
      for (Topology.Reader reader : topology.readers()) {
        if (reader.loop().isStalledForGood()) {
          throw new CommandFailed(
              "the worker %s is still stalled after messageTimeout; exiting, so that it is restarted"
                  .formatted(reader.worker()));
        }
      }
      long before = received;
      received = receivedMessages();
      emptyChecks = drain && received == before && areDrained() ? emptyChecks + 1 : 0;
    }
    return emptyChecks == EMPTY_CHECKS;
  }

  private Stream<ConsumerLoop> loops() {
    return topology.readers().stream().map(Topology.Reader::loop);
  }

  private long receivedMessages() {
    return loops().mapToLong(ConsumerLoop::receivedMessages).sum();
  }

  /** Throws if the outbox holds records that no relay will send. */
  void checkLeavesNoRecords() {
    Set<String> orphaned = outbox.relays().orphaned();
    if (!orphaned.isEmpty()) {
      throw new CommandFailed(
          orphaned.stream().map(outbox.relays()::describeOrphans).collect(joining("\n")));
    }
  }

  long lateMessages() {
    return loops().mapToLong(ConsumerLoop::lateMessages).sum();
  }

  private boolean areDrained() {
    try {
      return topology.isDrained();
    } catch (Outage loggedByTheLoops) {
      return false;
    }
  }

  @Override
  public void close() {
    topology.close();
    if (relayAlone != null) {
      relayAlone.close();
    }
  }
}
