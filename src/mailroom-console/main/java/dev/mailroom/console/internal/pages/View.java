package dev.mailroom.console.internal.pages;

import java.util.List;
import java.util.Map;

/**
 * A page, as the name of its template and the values that go into it.
 *
 * @param gaps a line for each thing that the page's search could not read
 */
public record View(
    String template, String title, Object model, int status, Liveness liveness, List<String> gaps)
    implements Reply {
  public View(String template, String title, Object model) {
    this(template, title, model, 200, Liveness.NEVER, List.of());
  }

  /** Returns a page of one sentence, with a link that leads on. */
  static View note(int status, String title, String text, String path, String label) {
    return new View("note", title, Map.of("text", text, "path", path, "label", label))
        .withStatus(status);
  }

  public View withStatus(int other) {
    return new View(template, title, model, other, liveness, gaps);
  }

  public View withGaps(List<String> other) {
    return new View(template, title, model, status, liveness, other);
  }

  View liveIf(boolean isChanging) {
    return isChanging ? with(Liveness.WHILE_VISIBLE) : this;
  }

  public View with(Liveness other) {
    return new View(template, title, model, status, other, gaps);
  }
}
