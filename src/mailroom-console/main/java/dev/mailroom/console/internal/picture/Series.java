package dev.mailroom.console.internal.picture;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The history of one figure, in a fixed amount of memory. It keeps the highest value of each span
 * of time, and doubles the spans when they are all used. It is not thread-safe.
 */
public final class Series {
  private static final int SPANS = 120;
  private static final int WIDTH = 240;
  private static final int HEIGHT = 40;
  private static final int MARGIN = 2;
  private static final long UNMEASURED = -1;

  private final Instant start;
  private final long[] highest = new long[SPANS];
  private long spanMillis = 1000;
  private int lastSpan;
  private long latest;

  /** The SVG points of a line and of the area under it, in a box of 240 by 40. */
  public record Chart(String line, String area, long peak) {}

  public Series(Instant start) {
    this.start = start;
    Arrays.fill(highest, UNMEASURED);
  }

  public void add(Instant time, long value) {
    long millis = Math.max(0, time.toEpochMilli() - start.toEpochMilli());
    while (millis / spanMillis >= SPANS) {
      doubleSpans();
    }
    lastSpan = Math.max(lastSpan, (int) (millis / spanMillis));
    highest[lastSpan] = Math.max(highest[lastSpan], value);
    latest = value;
  }

  private void doubleSpans() {
    for (int i = 0; i < SPANS / 2; i++) {
      highest[i] = Math.max(highest[2 * i], highest[2 * i + 1]);
    }
    Arrays.fill(highest, SPANS / 2, SPANS, UNMEASURED);
    spanMillis *= 2;
    lastSpan /= 2;
  }

  /** Draws the history from zero to its peak. The line ends at the latest value. */
  public Chart chart() {
    long peak = Math.max(0, Arrays.stream(highest).max().orElseThrow());
    List<String> points = new ArrayList<>();
    int left = WIDTH;
    for (int span = 0; span <= lastSpan; span++) {
      if (highest[span] != UNMEASURED) {
        int x = span * WIDTH / (lastSpan + 1);
        left = Math.min(left, x);
        points.add(point(x, highest[span], peak));
      }
    }
    points.add(point(WIDTH, latest, peak));
    String line = String.join(" ", points);
    return new Chart(line, line + " " + WIDTH + "," + HEIGHT + " " + left + "," + HEIGHT, peak);
  }

  private static String point(int x, long value, long peak) {
    double share = peak == 0 ? 0 : (double) value / peak;
    return x + "," + Math.round(HEIGHT - MARGIN - share * (HEIGHT - 2 * MARGIN));
  }
}
