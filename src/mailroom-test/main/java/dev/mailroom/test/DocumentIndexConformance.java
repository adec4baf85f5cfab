package dev.mailroom.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Outage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import dev.mailroom.store.spi.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The tests for a {@link DocumentStore} that can find one document by several of its fields, as
 * MongoDB does with unique indexes. They check that writes and deletes through different {@code
 * docIdField}s reach the same document. A store that files each document under a single key, as
 * DynamoDB does, leaves this suite out.
 */
public interface DocumentIndexConformance extends DocumentStoreFixture {
  @Test
  default void updatesExistingDocumentsInPlaceByDocIdField() throws Exception {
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
  default void losesNoWriteWhenTwoDocIdFieldsLeadToOneDocument() {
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
  default void findsADocumentByAnIdThatTheSameCommitGaveIt() {
    commit("1", 0, upsert(byId(1), "{sku: 'a'}"), upsert(bySku("a"), "{count: 2}"));

    assertHolds("t", "{_id: 1, sku: 'a', count: 2}");
  }

  @Test
  default void makesANewDocumentForAnIdThatTheSameCommitTookAway() {
    commit("1", 0, upsert(bySku("a"), "{}"));
    DocKey first = DocKey.in(documents("t").get(0), Target.named("t")).orElseThrow();

    commit("2", 1, upsert(first, "{sku: 'b'}"), upsert(bySku("a"), "{}"));

    assertThat(documents("t"))
        .extracting(document -> document.getString("sku").getValue())
        .containsExactlyInAnyOrder("a", "b");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  default void remembersADeleteUnderItsOwnDocIdFieldThoughAnotherLedToTheDocument(
      boolean deletesById) {
    put("t", json("{_id: 1, sku: 'a'}"));
    DocKey deleted = deletesById ? byId(1) : bySku("a");
    DocKey other = deletesById ? bySku("a") : byId(1);

    commit("1", 9, upsert(other, "{count: 2}"), delete(deleted));
    commit("2", 1, upsert(deleted, "{count: 1}"));

    assertThat(documents("t")).isEmpty();
  }

  @Test
  default void remembersADeleteThoughAnotherDocIdFieldThenMakesADocument() {
    put("t", json("{_id: 1, sku: 'a'}"));

    commit("1", 9, delete(byId(1)), upsert(bySku("a"), "{count: 2}"));
    commit("2", 1, upsert(byId(1), "{count: 1}"));

    assertThat(documents("t")).singleElement().matches(document -> document.isObjectId("_id"));
  }

  @Test
  default void remembersADeleteOfADocumentThatTheSameCommitMade() {
    commit(
        "1", 9, upsert(byId(1), "{sku: 'a'}"), delete(byId(1)), upsert(bySku("a"), "{count: 2}"));
    commit("2", 1, upsert(byId(1), "{count: 1}"));

    assertThat(documents("t")).singleElement().matches(document -> document.isObjectId("_id"));
  }

  @Test
  default void namesATargetWhoseDocumentsShareAnId() {
    put("t", json("{_id: 1, sku: 'tea', note: 'secret'}"));
    put("t", json("{_id: 2, sku: 'tea', note: 'secret'}"));

    assertThatThrownBy(() -> store().prepare(new Target("t", "sku")))
        .isInstanceOf(Outage.class)
        .hasMessageContaining("share a value")
        .hasMessageNotContaining("secret");
  }

  @Test
  default void makesNoTwinOfADocumentWhoseIdHasTheOtherType() {
    String hex = "65a000000000000000000001";
    put("orders", json("{_id: ObjectId('" + hex + "'), n: 1}"));
    put("users", json("{_id: '" + hex + "'}"));

    assertThatThrownBy(
            () -> apply("1", 0, changes -> changes.upsert("orders", hex, Map.of("n", 2))))
        .hasMessageContaining("pass new ObjectId(id)");
    assertThatThrownBy(() -> apply("2", 0, changes -> changes.get("orders", hex, Map.class)))
        .hasMessageContaining("pass new ObjectId(id)");
    assertThatThrownBy(() -> apply("3", 0, changes -> changes.delete("users", new ObjectId(hex))))
        .hasMessageContaining("pass id.toHexString()");

    assertThat(documents("orders")).hasSize(1);
  }

  @Test
  default void holdsADeleteUnderEachKeyOfItsDocument() {
    Target bySku = new Target("t", "sku");
    Target byCode = new Target("t", "code");
    List.of(bySku, byCode).forEach(store()::prepare);
    commit("made", 1, upsert(DocKey.of(bySku, new BsonInt32(1)), "{code: 1}"));

    for (int id = 1; id <= 2; id++) {
      commit("deleted " + id, 3, delete(DocKey.of(bySku, new BsonInt32(id))));
    }
    commit(
        "older, of one that was stored", 2, upsert(DocKey.of(byCode, new BsonInt32(1)), "{n: 1}"));
    commit(
        "older, of one that never was", 2, upsert(DocKey.of(byCode, new BsonInt32(2)), "{sku: 2}"));
    assertHolds("t");

    commit("newer", 4, upsert(DocKey.of(byCode, new BsonInt32(2)), "{sku: 2}"));
    assertThat(documents("t")).hasSize(1);
    commit(
        "another, with the code that was freed",
        2,
        upsert(DocKey.of(bySku, new BsonInt32(3)), "{code: 1}"));
    assertThat(documents("t")).hasSize(2);
  }

  @SafeVarargs
  private void commit(String id, long sentAt, Function<Version, Write>... writes) {
    List<Write> versioned = new ArrayList<>();
    for (Function<Version, Write> write : writes) {
      versioned.add(write.apply(Version.of(message(id, sentAt))));
    }
    store().prepare(bySku("a").target());
    store().commit(new Commit(new Mark("w", "t", id), Map.of(), versioned, List.of()));
  }

  private static Function<Version, Write> upsert(DocKey key, String fields) {
    return version -> new Write.Upsert(key, version, BsonDocument.parse(fields), null);
  }

  private static Function<Version, Write> delete(DocKey key) {
    return version -> new Write.Delete(key, version, null);
  }

  private static DocKey byId(int id) {
    return DocKey.of(Target.named("t"), new BsonInt32(id));
  }

  private static DocKey bySku(String sku) {
    return DocKey.of(new Target("t", "sku"), new BsonString(sku));
  }
}
