package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.consume.State;
import dev.mailroom.memory.SettableClock;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsProcessor;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.RecordedLog;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class OutageIT {
  @Test
  void failsNothingWhileMongoDbIsDownAndResumesByItself() {
    TestMongo mongo = TestMongo.shared();
    MongoDatabase database = mongo.newDatabase();
    TestQueue queue = TestQueue.standard();
    queue.sendNumbered(300);
    SettableClock clock = new SettableClock();
    RecordedLog log = new RecordedLog();
    List<Throwable> errors = new CopyOnWriteArrayList<>();
    List<Integer> receiveCounts = new CopyOnWriteArrayList<>();
    SqsConfig config =
        queue
            .config()
            .clock(clock)
            .logger(log.logger())
            .visibilityTimeout(ofSeconds(6))
            .batchTimeout(ofSeconds(2))
            .batchForceThreshold(1)
            .build();

    try (MongoStore store =
            MongoStore.connect(
                mongo.uri(database.getName()), MongoOptions.DEFAULTS.withTimeout(ofSeconds(5)));
        SqsProcessor processor =
            SqsProcessor.create(
                Inbox.of(
                    store,
                    "w",
                    (message, changes) -> {
                      receiveCounts.add(message.receiveCount());
                      changes.increment("counts", "all", "n", 1);
                    }),
                config)) {
      processor.onError(errors::add);
      processor.startProcessingQueue();
      inTheEnd(() -> assertThat(receiveCounts).hasSizeGreaterThan(30));

      mongo.takeDown();
      try {
        inTheEnd(() -> assertThat(processor.state()).isEqualTo(State.PAUSED));
        // Longer than the batch time-out, the leases, and all of a failing message's retries.
        Instant back = clock.instant().plusSeconds(8);
        inTheEnd(() -> assertThat(clock.instant()).isAfter(back));
        assertThat(queue.hidden()).isBetween(1, 60);
        assertThat(queue.visible()).isPositive();
      } finally {
        mongo.bringBack();
      }

      inTheEnd(() -> assertThat(queue.size()).isZero());
      assertThat(store.failed(1)).isEmpty();
    }
    assertThat(database.getCollection("counts").find().first().getInteger("n")).isEqualTo(300);
    assertThat(errors).isEmpty();
    assertThat(receiveCounts).containsOnly(1);
    eventually(
        () ->
            assertThat(log.entries())
                .hasSizeLessThan(6)
                .last()
                .asString()
                .contains("the outage is over"));
  }
}
