package dev.mailroom.sqs;

import static java.time.Duration.ofHours;

import dev.mailroom.MessageIterator;
import dev.mailroom.testing.IteratorFixture;
import dev.mailroom.testing.TestQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Runs processors on a real queue. */
abstract class ProcessorFixture extends IteratorFixture {
  TestQueue queue = TestQueue.standard();

  private final List<SqsProcessor> processors = new ArrayList<>();

  /** Its polls do not wait, so that closing a processor is quick. */
  SqsConfig.Builder config() {
    return queue.config().waitTime(Duration.ZERO).logger(log.logger());
  }

  /**
   * For tests that count requests or move the clock. The processor rests after an empty receive
   * until the clock moves, so send the messages first.
   */
  SqsConfig.Builder configOnTheClock() {
    return config().clock(clock).visibilityTimeout(ofHours(10));
  }

  SqsProcessor start(SqsConfig.Builder config, MessageIterator iterator) {
    SqsProcessor processor = SqsProcessor.create(recording(iterator), config.build());
    processors.add(processor);
    processor.onError(errors::add);
    processor.startProcessingQueue();
    return processor;
  }

  @AfterEach
  void closeProcessors() {
    letAllGo();
    processors.forEach(SqsProcessor::close);
  }
}
