package dev.mailroom.console.internal.pages;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class SamplerTest {
  private static int samplesInADayWithoutWatchers(long tookMillis) {
    int samples = 0;
    for (long millis = 0; millis < Duration.ofDays(1).toMillis(); samples++) {
      millis += tookMillis + Sampler.unwatchedPause(tookMillis, millis);
    }
    return samples;
  }

  @Test
  void asksSeldomWhenNobodyWatchesAndMoreSeldomIfAskingIsCostly() {
    assertThat(samplesInADayWithoutWatchers(10)).isBetween(144, 200);
    assertThat(samplesInADayWithoutWatchers(30_000)).isLessThan(30);
  }
}
