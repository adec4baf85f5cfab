package dev.mailroom.cli;

import dev.mailroom.Outage;
import dev.mailroom.config.Mailroom;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.outbox.Relay;
import dev.mailroom.sqs.SqsProcessor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The pollers and the relay of one command, started and stopped together. */
final class Workers implements AutoCloseable {
  private static final long LOOK_MILLIS = 300;

  /** SQS's counts are approximate, so one look at an empty queue proves little. */
  private static final int EMPTY_LOOKS = 4;

  private final List<SqsProcessor> processors;
  private final Outbox outbox;
  private @Nullable Relay relay;

  /** Checks every worker's store, pipelines and queue, so that none starts unless all can. */
  Workers(Mailroom mailroom, List<String> names) {
    processors = names.stream().distinct().map(mailroom::processor).toList();
    processors.forEach(SqsProcessor::verifyQueue);
    outbox = mailroom.store().outbox();
  }

  void start() {
    relay = outbox.startRelay();
    processors.forEach(SqsProcessor::startProcessingQueue);
  }

  /** Waits until every queue and the outbox are empty, or the latch opens. */
  void awaitDrained(CountDownLatch stop) throws InterruptedException {
    int emptyLooks = 0;
    while (emptyLooks < EMPTY_LOOKS && !stop.await(LOOK_MILLIS, TimeUnit.MILLISECONDS)) {
      emptyLooks = areDrained() ? emptyLooks + 1 : 0;
    }
  }

  private boolean areDrained() {
    try {
      return processors.stream().allMatch(SqsProcessor::isDrained) && outbox.isEmpty();
    } catch (Outage pollersLogIt) {
      return false;
    }
  }

  /** Side by side, so that all of them take no longer than one. */
  @Override
  public void close() {
    processors.stream()
        .map(
            processor ->
                CompletableFuture.runAsync(processor::close, task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
    if (relay != null) {
      relay.close();
    }
  }
}
