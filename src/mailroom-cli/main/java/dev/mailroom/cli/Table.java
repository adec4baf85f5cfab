package dev.mailroom.cli;

import dev.mailroom.internal.Text;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints rows of text in aligned columns. */
final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  Table(String... headings) {
    rows.add(List.of(headings));
  }

  /** Adds a row. A cell may hold a sender's text, so it is kept to one line. Null shows as "-". */
  void add(@Nullable Object... cells) {
    rows.add(
        Arrays.stream(cells)
            .map(cell -> cell == null || cell.equals("") ? "-" : Text.oneLine(cell.toString()))
            .toList());
  }

  boolean hasRows() {
    return rows.size() > 1;
  }

  void print(PrintWriter out) {
    int[] widths = new int[rows.get(0).size()];
    rows.forEach(row -> Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length())));
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length() + 2));
      }
      out.println(line.toString().stripTrailing());
    }
  }

  /** Returns the start of a body or a value, short enough for a cell. */
  static String excerpt(String text) {
    return Text.shorten(text, 60);
  }
}
