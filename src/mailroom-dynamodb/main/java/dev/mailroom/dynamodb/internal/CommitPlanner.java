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
 * Plans the actions of one transaction. It reads the commits' documents and merges the writes in
 * the JVM. Each action has the condition that its item is still as it was read.
 */
public record CommitPlanner(Table table, Function<DocKey, ItemAddress> addresses) {
  static final int MAX_ACTIONS = 100;
  private static final String DELETED = "deleted";

  /** The stored state of one document. A map is empty where there is no item. */
  private record Loaded(
      ItemAddress address,
      Map<String, AttributeValue> item,
      Map<String, AttributeValue> tombstone) {}

  public boolean isMarked(String markKey) {
    return !table.get(key(markKey)).isEmpty();
  }

  private static Map<String, AttributeValue> key(String markKey) {
    return Table.keyOf("mark", markKey);
  }

  /**
   * The actions of a transaction, and each commit's outcome if they succeed.
   *
   * @param marks the keys of the marks that the first actions put
   */
  record Plan(
      List<InboxStore.Outcome> outcomes, List<String> marks, List<TransactWriteItem> actions) {}

  /** Plans the commits in order. Marks are not read, so the caller names those that it knows of. */
  Plan plan(List<Commit> commits, Set<String> storedMarks) {
    List<DocKey> keys =
        commits.stream().flatMap(commit -> commit.keys().stream()).distinct().toList();
    checkCount(
        keys.size() + commits.stream().mapToInt(commit -> commit.publications().size()).sum());
    MergeWorkspace workspace =
        new MergeWorkspace(storedMarks, NumberAddition.EXACT, name -> List.of());
    Map<DocKey, Loaded> loaded = new HashMap<>();
    for (Loaded one : table.inParallel(keys, this::load)) {
      AttributeValue deleted = one.tombstone.get(DELETED);
      loaded.put(one.address.id(), one);
      workspace.load(
          one.address.id(),
          one.address.toDocument(one.item).orElse(null),
          deleted == null ? null : Attributes.toDocument(deleted.m()));
    }
    List<InboxStore.Outcome> outcomes = new ArrayList<>();
    List<String> marks = new ArrayList<>();
    List<Publication> publications = new ArrayList<>();
    List<TransactWriteItem> actions = new ArrayList<>();
    for (Commit commit : commits) {
      InboxStore.Outcome outcome = workspace.apply(commit, Attributes::asStored);
      outcomes.add(outcome);
      if (outcome.isApplied()) {
        marks.add(commit.mark().key());
        actions.add(put(commit.mark()));
        publications.addAll(commit.publications());
      }
    }
    for (MergedDocument merged : workspace.changed()) {
      actions.addAll(write(merged, Objects.requireNonNull(loaded.get(merged.key()))));
    }
    for (MergedDocument merged : workspace.onlyRead()) {
      Loaded one = Objects.requireNonNull(loaded.get(merged.key()));
      actions.add(one.address.ifUnchanged(one.item).check());
    }
    actions.addAll(publish(publications));
    checkCount(actions.size());
    return new Plan(outcomes, marks, actions);
  }

  TransactWriteItem put(Mark mark) {
    return new TransactAction(table.name, key(mark.key()))
        .ifItemExists(false)
        .put(Table.expiring(Mark.LIFETIME));
  }

  public List<TransactWriteItem> publish(List<Publication> publications) {
    List<TransactWriteItem> actions =
        new ArrayList<>(DynamoOutbox.write(table, Publication.records(publications)));
    for (Publication.Insert plain : Publication.documents(publications)) {
      ItemAddress address = addresses.apply(plain.key());
      actions.add(address.write(Map.of(), plain.document()));
    }
    actions.addAll(DynamoTimers.write(table, Publication.timers(publications)));
    return actions;
  }

  /** Rejects an insert whose id is taken. Otherwise it would be retried forever as a conflict. */
  public void checkIdsAreFree(List<Publication> publications) {
    Set<DocKey> ids = new HashSet<>();
    for (Publication.Insert plain : Publication.documents(publications)) {
      ItemAddress address = addresses.apply(plain.key());
      if (!ids.add(plain.key()) || !table.get(address.table(), address.key()).isEmpty()) {
        throw new Reject("a unique index refused the document: another has the same \"_id\"");
      }
    }
  }

  public static void checkCount(int actions) {
    if (actions > MAX_ACTIONS) {
      throw new Reject(
          "its writes need more than the " + MAX_ACTIONS + " actions of a DynamoDB transaction");
    }
  }

  public Optional<BsonDocument> tombstone(DocKey key) {
    return Optional.ofNullable(table.get(tombstoneKey(addresses.apply(key))).get(DELETED))
        .map(deleted -> Attributes.toDocument(deleted.m()));
  }

  private Loaded load(DocKey key) {
    ItemAddress address = addresses.apply(key);
    Map<String, AttributeValue> item = table.get(address.table(), address.key());
    return new Loaded(address, item, item.isEmpty() ? table.get(tombstoneKey(address)) : Map.of());
  }

  private List<TransactWriteItem> write(MergedDocument merged, Loaded loaded) {
    ItemAddress address = loaded.address;
    TransactAction tombstone =
        new TransactAction(table.name, tombstoneKey(address))
            .ifHas(loaded.tombstone.get(DELETED), DELETED);
    Optional<BsonDocument> deleted = merged.tombstone();
    if (deleted.isPresent()) {
      Map<String, AttributeValue> version = Map.of(DELETED, Attributes.toAttribute(deleted.get()));
      TransactAction document = address.ifUnchanged(loaded.item);
      // If the item exists, any tombstone is stale: another program has created the item since.
      return loaded.item.isEmpty()
          ? List.of(document.check(), tombstone.put(version))
          : List.of(document.delete(), table.put(Table.join(version, tombstoneKey(address))));
    }
    TransactWriteItem write = address.write(loaded.item, merged.after().orElseThrow());
    if (!loaded.item.isEmpty()) {
      return List.of(write);
    }
    return List.of(write, loaded.tombstone.isEmpty() ? tombstone.check() : tombstone.delete());
  }

  private static Map<String, AttributeValue> tombstoneKey(ItemAddress address) {
    return Table.keyOf(DELETED, address.digest());
  }
}
