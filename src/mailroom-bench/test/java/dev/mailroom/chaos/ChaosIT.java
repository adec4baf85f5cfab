package dev.mailroom.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.chaos.Plan.Code;
import dev.mailroom.chaos.Plan.Extra;
import dev.mailroom.chaos.Plan.Source;
import dev.mailroom.chaos.Plan.Store;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The short fault test. {@code scripts/chaos} is the long one. */
class ChaosIT {
  private static Servers servers;

  @BeforeAll
  static void start() throws IOException {
    servers = new Servers(1, 1);
  }

  @AfterAll
  static void stop() throws Exception {
    servers.close();
  }

  @Test
  void findsNoViolation() throws Exception {
    Trial.Result result =
        run(
            Plan.of(Store.MONGODB, Source.FIFO, Code.CHANGES),
            300,
            Fault.PARTIAL_FAILURES,
            Fault.DROPPED_REPLIES,
            Fault.RENAME,
            Fault.SIGKILL);

    assertThat(result.violations()).isEmpty();
    assertThat(result.end().timersStopped()).isPositive();
    assertThat(servers.weather.hits()).containsKey(Weather.Trouble.DROPPED_REPLIES);
  }

  @Test
  void findsEachRuleThatASabotagedStoreBreaks() throws Exception {
    Plan plan = Plan.of(Store.POSTGRESQL, Source.REDIS, Code.OWN_CODE, Extra.SABOTAGE);

    assertThat(Sabotage.missed(plan, run(plan, 200, Fault.OUTAGE).violations())).isEmpty();
  }

  private static Trial.Result run(Plan plan, int messages, Fault... faults) throws Exception {
    try (Trial trial = new Trial(plan, servers, new Random(1))) {
      return trial.run(messages, List.of(faults));
    }
  }
}
