package dev.mailroom.console.internal.picture;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayoutTest {
  private static Layout<Character> layout(String nodes, String... edges) {
    return new Layout<>(
        nodes.chars().mapToObj(node -> (char) node).toList(),
        Stream.of(edges).map(edge -> new Layout.Edge<>(edge.charAt(0), edge.charAt(1))).toList());
  }

  @Test
  void pointsOnlyTheArrowThatClosesACycleBack() {
    Layout<Character> layout = layout("dcba", "ab", "bc", "cd", "db", "ad");

    assertThat(Stream.of('a', 'b', 'c', 'd').map(layout::left)).isSorted().doesNotHaveDuplicates();
    assertThat(layout.arrows())
        .extracting(Layout.Arrow::backward)
        .containsExactly(false, false, false, true, false);
  }

  @Test
  void keepsTheBoxesOfAnyGraphApartAndInThePicture() {
    Random random = new Random(1);
    String nodes = "abcdefghijkl";
    for (int graph = 0; graph < 200; graph++) {
      String[] edges =
          Stream.generate(
                  () -> "" + nodes.charAt(random.nextInt(12)) + nodes.charAt(random.nextInt(12)))
              .filter(edge -> edge.charAt(0) != edge.charAt(1))
              .limit(graph % 25)
              .toArray(String[]::new);
      Layout<Character> layout = layout(nodes, edges);
      for (int i = 0; i < nodes.length(); i++) {
        char one = nodes.charAt(i);
        assertThat(layout.top(one)).isBetween(0, layout.height() - Layout.BOX_HEIGHT);
        assertThat(layout.left(one)).isBetween(0, layout.width() - Layout.BOX_WIDTH);
        assertThat(
                nodes
                    .chars()
                    .filter(other -> layout.left((char) other) == layout.left(one))
                    .filter(
                        other ->
                            Math.abs(layout.top((char) other) - layout.top(one))
                                <= Layout.BOX_HEIGHT))
            .containsExactly((int) one);
      }
    }
  }

  @Test
  void putsBoxesWithoutArrowsInRowsBelowTheOthers() {
    List<Integer> nodes = IntStream.range(0, 12).boxed().toList();

    Layout<Integer> layout = new Layout<>(nodes, List.of(new Layout.Edge<>(0, 1)));

    assertThat(nodes)
        .map(node -> List.of(layout.left(node), layout.top(node)))
        .doesNotHaveDuplicates();
    assertThat(nodes.stream().map(layout::top).distinct()).hasSize(3).isSorted();
    assertThat(layout.height()).isGreaterThan(layout.top(11) + Layout.BOX_HEIGHT);
    assertThat(layout.width()).isGreaterThan(layout.left(11) + Layout.BOX_WIDTH);
  }
}
