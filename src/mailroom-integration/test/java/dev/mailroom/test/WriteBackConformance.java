package dev.mailroom.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.store.Changes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** What every store must do with a document that was read, changed and written back. */
public abstract class WriteBackConformance extends NamesConformance {
  @Test
  void removesAFieldThatACopyHasLost() throws Exception {
    List<Consumer<Changes>> ways =
        List.of(
            changes -> {
              @SuppressWarnings("unchecked")
              Map<String, Object> same = changes.get("t", 1, Map.class).orElseThrow();
              same.put("draft", true);
              changes.upsert("t", 1, same);
              same.remove("draft");
              same.remove("email");
              changes.upsert("t", 1, same);
            },
            changes -> {
              Map<?, ?> read = changes.get("t", 1, Map.class).orElseThrow();
              Map<Object, Object> copy = new HashMap<>(read);
              copy.remove("email");
              changes.upsert("t", 1, copy);
            },
            changes ->
                changes.upsert(
                    "t",
                    1,
                    changes
                        .get("t", 1, ObjectNode.class)
                        .orElseThrow()
                        .deepCopy()
                        .without("email")));

    for (int way = 0; way < ways.size(); way++) {
      put("t", json("{_id: 1, n: 5, email: 'a@example.com'}"));
      apply("way " + way, 0, ways.get(way));

      assertHolds("t", "{_id: 1, n: 5}");
    }
  }

  @Test
  void removesNothingForAPartThatWasBuiltAfterARead() throws Exception {
    put("t", json("{_id: 1, n: 5, status: 'open', email: 'a@example.com'}"));

    apply(
        "1",
        0,
        changes -> {
          Map<?, ?> read = changes.get("t", 1, Map.class).orElseThrow();
          changes.upsert(
              "t", 1, Map.of("_id", read.get("_id"), "status", read.get("status"), "n", 6));
          changes.increment("t", 1, "seen", 1);
        });

    assertHolds("t", "{_id: 1, n: 6, status: 'open', email: 'a@example.com', seen: 1}");
  }

  @Test
  void letsNoOlderMessageBringBackAFieldThatWasUnset() throws Exception {
    apply("first", 1, changes -> changes.upsert("t", 1, Map.of("email", "a", "n", 1)));
    apply("third", 3, changes -> changes.unset("t", 1, "email"));
    apply("second", 2, changes -> changes.upsert("t", 1, Map.of("email", "b", "n", 2)));

    assertHolds("t", "{_id: 1, n: 2}");
  }

  @Test
  void keepsWhatTheClassLacksInAnElementThatChanged() throws Exception {
    record Line(String sku, int count) {}
    record Order(List<Line> lines) {}
    put(
        "t",
        json(
            "{_id: 1, lines: [{sku: 'a', count: 1, note: 'x'}, {sku: 'b', count: 2, note: 'y'}]}"));

    apply(
        "1",
        0,
        changes ->
            changes.upsert(
                "t",
                1,
                new Order(
                    List.of(
                        changes.get("t", 1, Order.class).orElseThrow().lines().get(0),
                        new Line("b", 3)))));
    assertThatThrownBy(
            () ->
                apply(
                    "2",
                    0,
                    changes -> {
                      assertThat(changes.get("t", 1, Order.class)).isPresent();
                      changes.upsert("t", 1, new Order(List.of(new Line("b", 1))));
                    }))
        .hasMessageContaining("could come from several");

    assertHolds(
        "t", "{_id: 1, lines: [{sku: 'a', count: 1, note: 'x'}, {sku: 'b', count: 3, note: 'y'}]}");
  }

  @Test
  void removesNothingForAPatchOfTheClassThatWasRead() throws Exception {
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Order(String status, String email) {}
    put("t", json("{_id: 1, status: 'paid', email: 'a'}"));

    apply(
        "1",
        0,
        changes ->
            changes.upsert(
                "t", 1, new Order(changes.get("t", 1, Order.class).orElseThrow().status(), null)));

    assertHolds("t", "{_id: 1, status: 'paid', email: 'a'}");
  }

  @Test
  void dropsAnIncrementFromBeforeADeleteAlsoAfterAReadHasMadeTheDocumentAgain() throws Exception {
    apply("delete", 2, changes -> changes.delete("t", 1));
    apply(
        "again",
        3,
        changes -> {
          assertThat(changes.get("t", 1, Map.class)).isEmpty();
          changes.upsert("t", 1, Map.of("n", 0));
        });
    apply("older", 1, changes -> changes.increment("t", 1, "n", 5));

    assertHolds("t", "{_id: 1, n: 0}");
  }
}
