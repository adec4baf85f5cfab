package dev.mailroom.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Outage;
import dev.mailroom.testing.Threads;
import java.util.Map;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;

/** What is added for a store that finds a document by any of its fields, as MongoDB does. */
public abstract class IndexedStoreConformance extends StoreConformance {
  @Test
  void updatesExistingDocumentsInPlaceByDocIdField() throws Exception {
    put("stock", json("{_id: 'kept', sku: 'a', count: 1, shelf: 4}"));
    put("stock", json("{_id: 'no sku'}"));

    inbox(
            (message, changes) -> {
              changes.upsert("stock", "a", new Stock("a", 2));
              changes.upsert("stock", "b", Map.of("count", 3));
            })
        .withDocIdField("stock", "sku")
        .handle(message("1", 0));

    assertThat(documents("stock"))
        .hasSize(3)
        .contains(json("{_id: 'kept', sku: 'a', count: 2, shelf: 4}"), json("{_id: 'no sku'}"))
        .anyMatch(
            document ->
                document.isObjectId("_id") && new BsonString("b").equals(document.get("sku")));
  }

  @Test
  void losesNoWriteWhenTwoDocIdFieldsLeadToOneDocument() {
    put("t", json("{_id: 1, shift_id: 7, id: 8}"));
    put("t", json("{_id: 2, id: 7}"));
    Inbox byShift =
        inbox((message, changes) -> changes.increment("t", 7, "n", 1))
            .withDocIdField("t", "shift_id");
    Inbox byId =
        inbox((message, changes) -> changes.increment("t", 8, "n", 1)).withDocIdField("t", "id");

    Threads.run(20, i -> (i % 2 == 0 ? byShift : byId).handle(message("" + i, i)));

    assertHolds("t", "{_id: 1, shift_id: 7, id: 8, n: 20}", "{_id: 2, id: 7}");
  }

  @Test
  void namesATargetWhoseDocumentsShareAnId() {
    put("t", json("{_id: 1, sku: 'secret'}"));
    put("t", json("{_id: 2, sku: 'secret'}"));

    assertThatThrownBy(() -> store().prepare(new Target("t", "sku")))
        .isInstanceOf(Outage.class)
        .hasMessageContaining("share a value")
        .hasMessageNotContaining("secret");
  }
}
