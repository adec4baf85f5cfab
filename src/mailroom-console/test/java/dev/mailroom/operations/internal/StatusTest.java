package dev.mailroom.operations.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.internal.Json;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.PublishOptions;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatusTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0    | {"waiting":0,"more":false,"nextDue":null}
          1000 | {"waiting":1000,"more":false,"nextDue":"2099-01-01T00:00:01Z"}
          1001 | {"waiting":1000,"more":true,"nextDue":"2099-01-01T00:00:01Z"}
          """)
  void countsUpToAThousandTimersAndGivesTheNextTime(int timers, String json) {
    MemoryStore store = new MemoryStore();
    store.outbox().addTopic("out", new MemoryTopic());
    Instant year = Instant.parse("2099-01-01T00:00:00Z");
    store.transact(
        tx -> {
          for (int second = timers; second > 0; second--) {
            tx.publish("out", null, second, PublishOptions.at(year.plusSeconds(second)));
          }
        });

    Status.Timers shown = Status.Timers.of(StoreOutbox.of(store).log().timers());

    assertThat(Json.text(Json.mapper(), shown)).isEqualTo(json);
  }
}
