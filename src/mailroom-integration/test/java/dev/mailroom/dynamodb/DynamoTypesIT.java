package dev.mailroom.dynamodb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromL;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromM;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromN;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromSs;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Message;
import dev.mailroom.dynamodb.internal.Table;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import dev.mailroom.testing.TestAws;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonInt32;
import org.bson.BsonObjectId;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** DynamoDB's own types, which documents do not have: sets, and numbers of 38 digits. */
class DynamoTypesIT {
  private static final String WIDE = "12345678901234567890123456789012345678";

  private final String table = TestAws.newTable();
  private final DynamoStore store = DynamoStore.of(TestAws.DYNAMODB, table, Map.of());

  record Dims(int w, List<String> colours) {}

  record Item(Dims dims, List<Dims> parts, List<String> tags) {}

  @Test
  void keepsSetsSetsAtAnyDepthAlsoOnceTheyWereEmpty() throws Exception {
    AttributeValue dims = fromM(Map.of("w", fromN("1"), "colours", fromSs(List.of("red"))));
    put(Map.of("dims", dims, "parts", fromL(List.of(dims)), "tags", fromSs(List.of("x"))));
    Dims wider = new Dims(2, List.of("red"));

    change(new Item(wider, List.of(wider), List.of()));

    AttributeValue changed = fromM(Map.of("w", fromN("2"), "colours", fromSs(List.of("red"))));
    assertThat(item("a"))
        .containsEntry("dims", changed)
        .containsEntry("parts", fromL(List.of(changed)))
        .doesNotContainKey("tags");

    change(new Item(wider, List.of(wider), List.of("y", "y")));

    assertThat(item("a")).containsEntry("tags", fromSs(List.of("y")));
  }

  @Test
  void copiesAndIncrementsEveryDigit() throws Exception {
    record Typed(BigInteger wide) {}
    put(Map.of("wide", fromN(WIDE), "most", fromN("9223372036854775807")));

    apply(
        changes -> {
          changes.upsert("t", "typed", changes.get("t", "a", Typed.class).orElseThrow());
          changes.upsert(
              "t",
              "tree",
              Map.of("wide", changes.get("t", "a", JsonNode.class).orElseThrow().get("wide")));
        });
    apply(
        changes -> {
          changes.increment("t", "a", "wide", 1);
          changes.increment("t", "a", "most", 1);
        });

    assertThat(List.of(item("typed").get("wide"), item("tree").get("wide")))
        .containsOnly(fromN(WIDE));
    assertThat(item("a"))
        .containsEntry("wide", fromN("12345678901234567890123456789012345679"))
        .containsEntry("most", fromN("9223372036854775808"));
    assertThatThrownBy(() -> apply(changes -> changes.increment("t", "a", "wide", 0.5)))
        .hasMessageContaining("38 digits");
  }

  /** A replay finds a document's events by this key. DynamoDB keeps none of these types. */
  @Test
  void scansEachDocumentUnderAKeyThatFindsItAgain() throws Exception {
    BsonValue uuid = new BsonBinary(UUID.randomUUID());
    List<BsonValue> ids =
        List.of(uuid, new BsonObjectId(), new BsonDateTime(5), new BsonBinary(new byte[16]));
    Target compound = new Target("pairs", List.of("site", "order"));
    BsonValue pair = new BsonArray(List.of(new BsonInt32(1), uuid));
    Inbox.of(
            store,
            "w",
            (message, changes) -> {
              ids.forEach(id -> changes.upsert("t", id, Map.of("n", 1)));
              changes.upsert("pairs", pair, Map.of("n", 1));
            })
        .withDocIdField("pairs", "site", "order")
        .handle(Message.builder("t", "1", "{}").build());

    assertThat(scan(Target.named("t")))
        .extracting(DocKey::id)
        .containsExactlyInAnyOrderElementsOf(ids);
    assertThat(scan(compound))
        .extracting(store::placeOf)
        .containsExactly(store.placeOf(DocKey.of(compound, pair)));
  }

  private List<DocKey> scan(Target target) {
    List<DocKey> keys = new ArrayList<>();
    store.scan(target, (key, document) -> keys.add(key));
    return keys;
  }

  private void change(Item item) throws Exception {
    apply(
        changes -> {
          assertThat(changes.get("t", "a", Item.class)).isPresent();
          changes.upsert("t", "a", item);
        });
  }

  private void apply(Consumer<Changes> effects) throws Exception {
    Inbox.of(store, "w", (message, changes) -> effects.accept(changes))
        .handle(Message.builder("t", UUID.randomUUID().toString(), "{}").build());
  }

  private void put(Map<String, AttributeValue> attributes) {
    TestAws.DYNAMODB.putItem(
        request -> request.tableName(table).item(Table.join(attributes, key("a"))));
  }

  private Map<String, AttributeValue> item(String id) {
    return TestAws.DYNAMODB.getItem(request -> request.tableName(table).key(key(id))).item();
  }

  private static Map<String, AttributeValue> key(String id) {
    return Map.of("_pk", fromS("t#" + id), "_sk", fromS("_id:string"));
  }
}
