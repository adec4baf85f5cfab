package dev.mailroom.dynamodb.internal;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.merge.MergeWorkspace;
import dev.mailroom.store.internal.merge.MergedDocument;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.NumberAddition;
import dev.mailroom.store.spi.Publication;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.bson.BsonDocument;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;

/**
 * Works out the actions of one commit. It reads what the commit touches and merges in the JVM, and
 * each action requires that its item is still as it was read.
 */
public record Transaction(Table table, Function<DocKey, ItemAddress> places) {
  private static final int MOST_ACTIONS = 100;
  private static final String DELETED = "deleted";

  /** What is stored for one document. Each map is empty where there is no item. */
  private record Loaded(
      ItemAddress place, Map<String, AttributeValue> item, Map<String, AttributeValue> tombstone) {}

  public static Map<String, AttributeValue> key(Mark mark) {
    return Table.own("mark", mark.key());
  }

  /** How a commit will end if its actions, of which the mark's is the first, get through. */
  public record Planned(InboxStore.Outcome outcome, List<TransactWriteItem> actions) {}

  public Planned plan(Commit commit) {
    checkCount(commit.keys().size() + commit.publications().size());
    MergeWorkspace workspace =
        new MergeWorkspace(Set.of(), NumberAddition.EXACT, name -> List.of());
    Map<DocKey, Loaded> loaded = new HashMap<>();
    for (Loaded one : table.each(List.copyOf(commit.keys()), this::load)) {
      AttributeValue deleted = one.tombstone.get(DELETED);
      loaded.put(one.place.id(), one);
      workspace.load(
          one.place.id(),
          one.place.toDocument(one.item).orElse(null),
          deleted == null ? null : Attributes.toDocument(deleted.m()));
    }
    InboxStore.Outcome outcome = workspace.apply(commit);
    if (outcome == InboxStore.Outcome.CONFLICT) {
      return new Planned(outcome, List.of());
    }
    List<TransactWriteItem> actions = new ArrayList<>();
    actions.add(
        new TransactAction(table.name, key(commit.mark()))
            .ifItemExists(false)
            .put(Table.expiring(Mark.LIFETIME)));
    for (MergedDocument draft : workspace.changed()) {
      actions.addAll(write(draft, Objects.requireNonNull(loaded.get(draft.key()))));
    }
    for (MergedDocument draft : workspace.onlyRead()) {
      Loaded one = Objects.requireNonNull(loaded.get(draft.key()));
      actions.add(one.place.check(one.item));
    }
    actions.addAll(publish(commit.publications()));
    checkCount(actions.size());
    return new Planned(outcome, actions);
  }

  public List<TransactWriteItem> publish(List<Publication> publications) {
    List<TransactWriteItem> actions =
        new ArrayList<>(DynamoOutbox.write(table, Publication.records(publications)));
    for (Publication.Plain plain : Publication.documents(publications)) {
      ItemAddress place = places.apply(plain.key());
      actions.add(place.write(Map.of(), plain.document()));
    }
    return actions;
  }

  /**
   * Throws if a plain document's id is taken, which would otherwise look like a conflict for ever.
   */
  public void checkIdsAreFree(List<Publication> publications) {
    Set<DocKey> ids = new HashSet<>();
    for (Publication.Plain plain : Publication.documents(publications)) {
      ItemAddress place = places.apply(plain.key());
      if (!ids.add(plain.key()) || !table.get(place.table(), place.key()).isEmpty()) {
        throw new Reject("a unique index refused the document: another has the same \"_id\"");
      }
    }
  }

  public static void checkCount(int actions) {
    if (actions > MOST_ACTIONS) {
      throw new Reject(
          "its writes need more than the " + MOST_ACTIONS + " actions of a DynamoDB transaction");
    }
  }

  private Loaded load(DocKey key) {
    ItemAddress place = places.apply(key);
    Map<String, AttributeValue> item = table.get(place.table(), place.key());
    return new Loaded(place, item, item.isEmpty() ? table.get(tombstoneKey(place)) : Map.of());
  }

  private List<TransactWriteItem> write(MergedDocument draft, Loaded loaded) {
    ItemAddress place = loaded.place;
    TransactAction tombstone =
        new TransactAction(table.name, tombstoneKey(place))
            .ifHas(loaded.tombstone.get(DELETED), DELETED);
    Optional<BsonDocument> deleted = draft.tombstone();
    if (deleted.isPresent()) {
      Map<String, AttributeValue> version = Map.of(DELETED, Attributes.toAttribute(deleted.get()));
      // Beside an item, a tombstone is left only if another program made the item, and is void.
      return loaded.item.isEmpty()
          ? List.of(place.check(loaded.item), tombstone.put(version))
          : List.of(place.delete(loaded.item), table.put(Table.join(version, tombstoneKey(place))));
    }
    TransactWriteItem write = place.write(loaded.item, draft.after().orElseThrow());
    if (!loaded.item.isEmpty()) {
      return List.of(write);
    }
    return List.of(write, loaded.tombstone.isEmpty() ? tombstone.check() : tombstone.delete());
  }

  private static Map<String, AttributeValue> tombstoneKey(ItemAddress place) {
    return Table.own(DELETED, place.digest());
  }
}
