package dev.mailroom.console.internal.picture;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class SeriesTest {
  @Test
  void keepsAShortPeakThroughAWeekInFewPoints() {
    Series series = new Series(Instant.EPOCH);
    for (int second = 0; second < 7 * 86_400; second += 2) {
      series.add(Instant.ofEpochSecond(second), second == 10 ? 300 : 0);
    }

    Series.Chart chart = series.chart();

    assertThat(chart.peak()).isEqualTo(300);
    assertThat(chart.line().split(" ", 0))
        .hasSizeBetween(60, 121)
        .startsWith("0,2")
        .endsWith("240,38");
  }
}
