package dev.mailroom.console.internal.picture;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/**
 * Places a directed graph in columns, so that its arrows point to the right. An arrow that closes a
 * cycle points back, and a long one passes between the boxes of the columns that it crosses. The
 * boxes that have no arrow fill rows below the others.
 *
 * @param <N> what names a node
 */
public final class Layout<N> {
  public static final int BOX_WIDTH = 184;
  public static final int BOX_HEIGHT = 84;

  private static final int COLUMN_GAP = 48;
  private static final int ROW_GAP = 18;
  private static final int MARGIN = 4;
  private static final int LONE_BOXES_IN_A_ROW = 5;

  public record Edge<N>(N from, N to) {}

  /** The SVG path of an edge, from left to right. A backward one has its head at the start. */
  public record Arrow(String path, boolean backward) {}

  /** A box, or with no height the place where a long arrow crosses a column. */
  private static final class Slot {
    final List<Slot> before = new ArrayList<>();
    int column;
    int height;
    int top;

    int left() {
      return MARGIN + column * (BOX_WIDTH + COLUMN_GAP);
    }

    int middle() {
      return top + height / 2;
    }

    double middleOfThoseBefore() {
      return before.stream().mapToInt(Slot::middle).average().orElse(0);
    }
  }

  private record Route(List<Slot> slots, boolean backward) {
    /** A backward arrow meets a box lower down, so that its head is not taken for another's. */
    int levelAt(Slot slot) {
      return slot.middle() + (backward ? slot.height / 4 : 0);
    }
  }

  private final Map<N, Slot> boxes = new LinkedHashMap<>();
  private final List<List<Slot>> columns = new ArrayList<>();
  private final List<Route> routes = new ArrayList<>();
  private int height;

  /** Every edge must join two different nodes of the collection. */
  public Layout(Collection<N> nodes, Collection<Edge<N>> edges) {
    nodes.forEach(node -> boxes.computeIfAbsent(node, unused -> new Slot()).height = BOX_HEIGHT);
    assignColumns(edges);
    Set<Slot> joined = new HashSet<>();
    edges.forEach(edge -> joined.addAll(List.of(box(edge.from), box(edge.to))));
    boxes.values().stream().filter(joined::contains).forEach(this::addToColumn);
    edges.forEach(edge -> routes.add(route(box(edge.from), box(edge.to))));
    height = columns.stream().mapToInt(Layout::heightOf).max().orElse(0) + 2 * MARGIN;
    columns.forEach(this::stack);
    addRows(boxes.values().stream().filter(box -> !joined.contains(box)).toList());
  }

  private void addRows(List<Slot> lone) {
    int top = columns.isEmpty() ? MARGIN : height + ROW_GAP;
    for (int i = 0; i < lone.size(); i++) {
      Slot box = lone.get(i);
      box.column = i % LONE_BOXES_IN_A_ROW;
      box.top = top + i / LONE_BOXES_IN_A_ROW * (BOX_HEIGHT + ROW_GAP);
      addToColumn(box);
      height = box.top + BOX_HEIGHT + MARGIN;
    }
  }

  /** Puts each box to the right of all that lead to it, leaving out the edges that close cycles. */
  private void assignColumns(Collection<Edge<N>> edges) {
    Map<Slot, List<Slot>> next = new HashMap<>();
    Set<Slot> reached = new HashSet<>();
    for (Edge<N> edge : edges) {
      next.computeIfAbsent(box(edge.from), unused -> new ArrayList<>()).add(box(edge.to));
      reached.add(box(edge.to));
    }
    List<Slot> finished = new ArrayList<>();
    Set<Slot> seen = new HashSet<>();
    boxes.values().stream()
        .sorted(Comparator.comparing(reached::contains))
        .forEach(box -> search(box, next, seen, finished));
    Set<Slot> placed = new HashSet<>();
    for (int i = finished.size() - 1; i >= 0; i--) {
      Slot from = finished.get(i);
      placed.add(from);
      next.getOrDefault(from, List.of()).stream()
          .filter(to -> !placed.contains(to))
          .forEach(to -> to.column = Math.max(to.column, from.column + 1));
    }
  }

  /** Searches depth first, and lists each box after those that it leads to. */
  private static void search(
      Slot box, Map<Slot, List<Slot>> next, Set<Slot> seen, List<Slot> finished) {
    if (seen.add(box)) {
      next.getOrDefault(box, List.of()).forEach(to -> search(to, next, seen, finished));
      finished.add(box);
    }
  }

  private void addToColumn(Slot slot) {
    while (columns.size() <= slot.column) {
      columns.add(new ArrayList<>());
    }
    columns.get(slot.column).add(slot);
  }

  private Route route(Slot from, Slot to) {
    boolean backward = to.column < from.column;
    Slot left = backward ? to : from;
    Slot right = backward ? from : to;
    List<Slot> slots = new ArrayList<>(List.of(left));
    for (int column = left.column + 1; column < right.column; column++) {
      Slot crossing = new Slot();
      crossing.column = column;
      addToColumn(crossing);
      slots.add(crossing);
    }
    slots.add(right);
    for (int i = 1; i < slots.size(); i++) {
      slots.get(i).before.add(slots.get(i - 1));
    }
    return new Route(slots, backward);
  }

  private static int heightOf(List<Slot> column) {
    return column.stream().mapToInt(slot -> slot.height + ROW_GAP).sum() - ROW_GAP;
  }

  /** Puts each slot level with those that lead to it. Slots that would overlap spread evenly. */
  private void stack(List<Slot> column) {
    column.sort(Comparator.comparingDouble(Slot::middleOfThoseBefore));
    int[] pushedUp = new int[column.size()];
    int limit = Integer.MAX_VALUE;
    for (int i = column.size() - 1; i >= 0; i--) {
      pushedUp[i] = Math.min(wantedTop(column.get(i)), limit - column.get(i).height);
      limit = pushedUp[i] - ROW_GAP;
    }
    int pushedDown = Integer.MIN_VALUE;
    int free = MARGIN;
    for (int i = 0; i < column.size(); i++) {
      Slot slot = column.get(i);
      pushedDown = Math.max(pushedDown, wantedTop(slot));
      int lowest = height - MARGIN - heightOf(column.subList(i, column.size()));
      slot.top = Math.max(free, Math.min((pushedUp[i] + pushedDown) / 2, lowest));
      pushedDown += slot.height + ROW_GAP;
      free = slot.top + slot.height + ROW_GAP;
    }
  }

  private int wantedTop(Slot slot) {
    int middle = slot.before.isEmpty() ? height / 2 : (int) slot.middleOfThoseBefore();
    return middle - slot.height / 2;
  }

  private Slot box(N node) {
    Slot box = boxes.get(node);
    if (box == null) {
      throw new IllegalArgumentException("the graph has no node " + node);
    }
    return box;
  }

  public int left(N node) {
    return box(node).left();
  }

  public int top(N node) {
    return box(node).top;
  }

  public int width() {
    return Math.max(0, columns.size() * (BOX_WIDTH + COLUMN_GAP) - COLUMN_GAP) + 2 * MARGIN;
  }

  public int height() {
    return height;
  }

  public List<Arrow> arrows() {
    return routes.stream().map(route -> new Arrow(path(route), route.backward)).toList();
  }

  private static String path(Route route) {
    StringJoiner path = new StringJoiner(" L", "M", "");
    for (int i = 1; i < route.slots.size(); i++) {
      Slot from = route.slots.get(i - 1);
      Slot to = route.slots.get(i);
      int bend = to.left() - COLUMN_GAP / 2;
      int start = route.levelAt(from);
      int end = route.levelAt(to);
      // The straight ends keep the arrowheads level.
      path.add(
          String.format(
              Locale.ROOT,
              "%d,%d h8 C%d,%d %d,%d %d,%d h8",
              from.left() + BOX_WIDTH,
              start,
              bend,
              start,
              bend,
              end,
              to.left() - 8,
              end));
    }
    return path.toString();
  }
}
