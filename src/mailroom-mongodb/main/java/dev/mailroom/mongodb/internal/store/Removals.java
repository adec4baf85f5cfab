package dev.mailroom.mongodb.internal.store;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Deletes settled documents from their source collections, unless they have changed since. */
final class Removals {
  private Removals() {}

  /** If a document changed after the transaction's snapshot, its delete raises a conflict. */
  static void apply(MongoSchema schema, ClientSession session, List<Removal> removals) {
    removals.stream()
        .collect(groupingBy(Removal::collection, Collectors.mapping(Removal::document, toSet())))
        .forEach((name, settled) -> apply(schema.collection(name), session, settled));
  }

  private static void apply(
      MongoCollection<BsonDocument> collection, ClientSession session, Set<BsonDocument> settled) {
    List<BsonValue> ids =
        settled.stream().map(one -> one.get(Target.ID)).filter(Objects::nonNull).toList();
    var stored = collection.find(session, Filters.in(Target.ID, ids)).batchSize(ids.size() + 1);
    List<BsonValue> unchanged = new ArrayList<>();
    stored.forEach(
        current -> {
          if (settled.contains(Bookkeeping.without(current))) {
            unchanged.add(current.get(Target.ID));
          }
        });
    if (!unchanged.isEmpty()) {
      collection.deleteMany(session, Filters.in(Target.ID, unchanged));
    }
  }
}
