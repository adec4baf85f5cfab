package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.HttpError;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.console.internal.http.SealedText;
import dev.mailroom.operations.internal.Selection;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A selection of failed messages, as the parameters of an address or a form.
 *
 * @param search the text to search for, which the parameter "q" holds as {@link SealedText}
 */
record Filter(Map<String, String> parameters, @Nullable String search) {
  static final Filter ALL = new Filter(Map.of(), null);

  private static final List<String> NAMES = List.of("worker", "cause", "q", "id", "since", "until");

  static Filter of(Request request, Redaction redaction) {
    Map<String, String> parameters = new TreeMap<>();
    NAMES.forEach(name -> request.parameter(name).ifPresent(value -> parameters.put(name, value)));
    String sealed = parameters.get("q");
    if (sealed == null) {
      return new Filter(parameters, null);
    }
    redaction.checkShowsBodies();
    String search =
        SealedText.open(request, sealed)
            .orElseThrow(
                () ->
                    new HttpError(
                        400,
                        "The address of a search works only in the browser that made it, until that is closed. Search again."));
    return new Filter(parameters, search);
  }

  /** Selects one message. Its time lets the store find it without a scan. */
  static Filter of(String key, Instant failedAt) {
    String since = failedAt.truncatedTo(ChronoUnit.MILLIS).toString();
    return ALL.with("id", key).with("since", since).upTo(failedAt);
  }

  /** Leaves out the messages that fail after this millisecond. */
  Filter upTo(Instant last) {
    return with("until", last.truncatedTo(ChronoUnit.MILLIS).plusMillis(1).toString());
  }

  Filter with(String name, String value) {
    Map<String, String> more = new TreeMap<>(parameters);
    more.put(name, value);
    return new Filter(more, search);
  }

  Filter without(String... names) {
    Map<String, String> fewer = new TreeMap<>(parameters);
    fewer.keySet().removeAll(Set.of(names));
    return new Filter(fewer, search);
  }

  @Nullable String worker() {
    return parameters.get("worker");
  }

  @Nullable String causeId() {
    return parameters.get("cause");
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

  /** Describes it for a list of jobs, which other users see too. */
  String inWords() {
    if (parameters.containsKey("id")) {
      return "chosen by id";
    }
    return (search == null ? "" : "found by a search, ")
        + (causeId() == null ? "of any cause" : "of one cause")
        + (worker() == null ? "" : ", at " + worker());
  }

  /** Describes it for the log, without the text that was searched for. */
  String describe() {
    return (search() == null ? this : with("q", "(a search)")).parameters.toString();
  }
}
