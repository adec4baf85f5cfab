package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.HttpError;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.operations.internal.Selection;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A selection of failed messages, as the parameters of an address or a form. */
record Filter(Map<String, String> parameters) {
  private static final List<String> NAMES = List.of("worker", "cause", "q", "id", "since", "until");

  static Filter of(Request request, Redaction redaction) {
    Map<String, String> parameters = new TreeMap<>();
    for (String name : NAMES) {
      request
          .parameter(name)
          .map(value -> name.equals("q") ? value.strip() : value)
          .filter(value -> !value.isEmpty())
          .ifPresent(value -> parameters.put(name, value));
    }
    if (parameters.containsKey("q")) {
      redaction.checkShowsBodies();
    }
    return new Filter(parameters);
  }

  /** Selects one message. Its time lets the store find it without a scan. */
  static Filter of(String key, Instant failedAt) {
    String since = failedAt.truncatedTo(ChronoUnit.MILLIS).toString();
    return new Filter(Map.of("id", key, "since", since)).upTo(failedAt);
  }

  /** Leaves out the messages that fail after this millisecond. */
  Filter upTo(Instant last) {
    return with("until", last.truncatedTo(ChronoUnit.MILLIS).plusMillis(1).toString());
  }

  Filter with(String name, String value) {
    Map<String, String> more = new TreeMap<>(parameters);
    more.put(name, value);
    return new Filter(more);
  }

  Filter without(String... names) {
    Map<String, String> fewer = new TreeMap<>(parameters);
    fewer.keySet().removeAll(Set.of(names));
    return new Filter(fewer);
  }

  @Nullable String worker() {
    return parameters.get("worker");
  }

  @Nullable String causeId() {
    return parameters.get("cause");
  }

  @Nullable String search() {
    return parameters.get("q");
  }

  boolean isEmpty() {
    return parameters.isEmpty();
  }

  Set<Map.Entry<String, String>> fields() {
    return parameters.entrySet();
  }

  String link(String path) {
    return Formats.link(path, parameters);
  }

  /** Returns the query of an address, with its question mark, for a template to append. */
  String query() {
    return link("");
  }

  Selection selection() {
    return new Selection(
        worker(),
        parameters.get("id"),
        null,
        causeId(),
        search(),
        time("since", Instant.EPOCH),
        time("until", Instant.MAX));
  }

  private Instant time(String name, Instant otherwise) {
    String text = parameters.get(name);
    try {
      return text == null ? otherwise : Instant.ofEpochMilli(Instant.parse(text).toEpochMilli());
    } catch (DateTimeException | ArithmeticException e) {
      throw new HttpError(400, "\"" + name + "\" takes a time such as 2027-01-31T09:00:00Z.");
    }
  }

  /** Describes it for the log, without the text that was searched for. */
  String describe() {
    return (search() == null ? this : with("q", "(a search)")).parameters.toString();
  }
}
