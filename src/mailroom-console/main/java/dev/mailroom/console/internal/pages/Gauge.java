package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.pages.Figures.Figure;
import dev.mailroom.console.internal.picture.Series;
import org.jspecify.annotations.Nullable;

/**
 * A figure as the overview shows it.
 *
 * @param tone the class that colours it: "bad", "warn" or ""
 * @param chart its history, or null while its server does not answer
 */
record Gauge(String reading, String tone, Series.@Nullable Chart chart, String peak) {
  /** A relay that works sends a record well within this time. */
  private static final long USUAL_LAG_SECONDS = 10;

  /** Shows that the figure is greater than what was counted. */
  Gauge orMore() {
    return new Gauge(reading + "+", tone, chart, peak + "+");
  }

  static Gauge of(Sampler.Sample sample, Figures.Kind kind, String... names) {
    Figure figure = Figure.of(kind, names);
    Long value = sample.figures().get(figure);
    Series.Chart chart = sample.charts().get(figure);
    if (value == null || chart == null) {
      return new Gauge("?", "", null, "");
    }
    return switch (kind) {
      case LAG ->
          new Gauge(
              Formats.age(value),
              value > USUAL_LAG_SECONDS ? "warn" : "",
              chart,
              Formats.age(chart.peak()));
      default ->
          new Gauge(
              Formats.text(value),
              kind == Figures.Kind.FAILED && value > 0 ? "bad" : "",
              chart,
              Formats.text(chart.peak()));
    };
  }
}
