package dev.mailroom.cli;

import dev.mailroom.Outage;
import dev.mailroom.config.Mailroom;
import dev.mailroom.sqs.SqsProcessor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** The pollers of one command, started and stopped together. */
final class Workers implements AutoCloseable {
  private static final long LOOK_MILLIS = 300;

  /** SQS's counts are approximate, so one look at an empty queue proves little. */
  private static final int EMPTY_LOOKS = 4;

  private final List<SqsProcessor> processors;

  /** Checks every worker's store, pipelines and queue, so that none starts unless all can. */
  Workers(Mailroom mailroom, List<String> names) {
    processors = names.stream().distinct().map(mailroom::processor).toList();
    processors.forEach(SqsProcessor::verifyQueue);
  }

  void start() {
    processors.forEach(SqsProcessor::startProcessingQueue);
  }

  /** Waits until every queue is empty, or the latch opens. */
  void awaitDrained(CountDownLatch stop) throws InterruptedException {
    int emptyLooks = 0;
    while (emptyLooks < EMPTY_LOOKS && !stop.await(LOOK_MILLIS, TimeUnit.MILLISECONDS)) {
      emptyLooks = areDrained() ? emptyLooks + 1 : 0;
    }
  }

  private boolean areDrained() {
    try {
      return processors.stream().allMatch(SqsProcessor::isDrained);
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
  }
}
