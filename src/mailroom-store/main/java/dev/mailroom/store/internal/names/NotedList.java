package dev.mailroom.store.internal.names;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Json;
import dev.mailroom.spi.Notes;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A list that is stored as JSON in one note, and that any number of processes may change. */
public record NotedList<T>(
    Notes notes, String key, Function<JsonNode, T> reader, Function<T, JsonNode> writer) {
  public List<T> read() {
    return parse(notes.get(key).orElse(null));
  }

  /** Runs a step that edits the list, and runs it again if another process has changed the list. */
  public <R> R update(boolean writes, Function<List<T>, R> step) {
    while (true) {
      String stored = notes.get(key).orElse(null);
      List<T> before = parse(stored);
      List<T> after = new ArrayList<>(before);
      R result = step.apply(after);
      if (!writes
          || after.equals(before)
          || notes.replace(key, stored, NameFormat.array(after, writer).toString(), null)) {
        return result;
      }
    }
  }

  private List<T> parse(@Nullable String text) {
    try {
      return text == null ? List.of() : NameFormat.list(Json.tree(text), reader);
    } catch (Reject notJson) {
      throw new Outage(
          "the store's note \"" + key + "\" is not JSON; restore it from a backup", notJson);
    }
  }
}
