package dev.mailroom.dynamodb.internal;

import dev.mailroom.Reject;
import dev.mailroom.dynamodb.TargetTable;
import dev.mailroom.internal.Digest;
import dev.mailroom.store.internal.bson.BsonToJson;
import dev.mailroom.store.internal.bson.ObjectIds;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.merge.Bookkeeping;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.Target;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;

/** The table and key of one document's item, and the actions that change that item. */
public record ItemAddress(
    DocKey id, String table, Map<String, AttributeValue> key, boolean isOwnTable) {
  /** A field that changes with each write by Mailroom, so one comparison detects any of them. */
  private static final String REVISION = "revision";

  private static final int MAX_KEY_BYTES = 2048;
  private static final int MAX_SORT_KEY_BYTES = 1024;

  // These limits keep an expression within DynamoDB's 4 KB.
  private static final int MAX_COMPARED = 80;
  private static final int MAX_UPDATED = 200;
  private static final int LARGEST_COMPARED_BYTES = 4096;

  public static ItemAddress of(DocKey id, String ownTable, @Nullable TargetTable existing) {
    if (existing != null) {
      return new ItemAddress(id, existing.table(), keyIn(existing, id), false);
    }
    Target target = id.target();
    String partition = target.name() + "#" + id.text();
    checkLength(partition);
    String type = Values.isNumber(id.id()) ? "number" : id.id().isString() ? "string" : "other";
    return new ItemAddress(
        id, ownTable, Table.key(partition, target.docIdField() + ":" + type), true);
  }

  /**
   * The id's values become the table's keys in their order, whatever the docIdFields are called.
   */
  private static Map<String, AttributeValue> keyIn(TargetTable table, DocKey id) {
    List<BsonValue> values = List.copyOf(id.fields().values());
    checkLength(BsonToJson.plain(values.get(0)));
    Map<String, AttributeValue> key = new LinkedHashMap<>();
    key.put(table.key(), Attributes.toAttribute(values.get(0)));
    if (table.sortKey() != null) {
      String sort = BsonToJson.plain(values.get(1));
      if (sort.isEmpty() || Attributes.bytes(sort) > MAX_SORT_KEY_BYTES) {
        throw new Reject("a document's sort key is empty or longer than DynamoDB's 1,024 bytes");
      }
      key.put(table.sortKey(), Attributes.toAttribute(values.get(1)));
    }
    return key;
  }

  private static void checkLength(String partition) {
    if (partition.isEmpty() || Attributes.bytes(partition) > MAX_KEY_BYTES) {
      throw new Reject("a document's id is empty or longer than DynamoDB's 2,048 bytes");
    }
  }

  /** Returns the document that an item holds, with its id in the target's docIdFields. */
  public Optional<BsonDocument> toDocument(Map<String, AttributeValue> item) {
    if (item.isEmpty()) {
      return Optional.empty();
    }
    BsonDocument document = Attributes.toDocument(item);
    if (isOwnTable) {
      document.keySet().removeAll(Table.RESERVED);
    }
    id.putInto(document);
    return Optional.of(document);
  }

  /** Returns text that identifies the item, whichever target and type of id lead to it. */
  public String place() {
    return table + " " + BsonToJson.text(Attributes.toDocument(new TreeMap<>(key)));
  }

  /** Returns a digest of the item's key. In an existing table, all docIdFields share it. */
  String digest() {
    return isOwnTable ? id.digest() : Digest.of(table, id.text());
  }

  /** Starts an action that requires the item to be as it was read. */
  TransactAction ifUnchanged(Map<String, AttributeValue> item) {
    return ifUnchanged(item, Set.of());
  }

  /** Writes only the changed attributes, so those of other programs keep their values and types. */
  TransactWriteItem write(Map<String, AttributeValue> item, BsonDocument document) {
    BsonDocument before = toDocument(item).map(this::attributesOf).orElseGet(BsonDocument::new);
    BsonDocument after = attributesOf(document);
    BsonValue bookkeeping = after.remove(Bookkeeping.FIELD);
    SetKeeper sets = new SetKeeper(item);
    Map<String, AttributeValue> set = new LinkedHashMap<>();
    Set<String> remove = new HashSet<>(before.keySet());
    remove.removeAll(after.keySet());
    for (Map.Entry<String, BsonValue> field : after.entrySet()) {
      String name = field.getKey();
      if (!field.getValue().equals(before.get(name))) {
        AttributeValue attribute =
            sets.replace(Attributes.checkName(name), item.get(name), field.getValue());
        if (attribute == null) {
          remove.add(name);
        } else {
          set.put(name, attribute);
        }
      }
    }
    if (bookkeeping instanceof BsonDocument own) {
      own.put(REVISION, ObjectIds.next());
      if (!sets.emptiedPaths().isEmpty()) {
        own.put(SetKeeper.EMPTIED, sets.emptiedPaths());
      }
      remove.remove(Bookkeeping.FIELD);
      set.put(Bookkeeping.FIELD, Attributes.toAttribute(own));
    }
    Map<String, AttributeValue> whole = Table.join(Table.join(item, set), key);
    whole.keySet().removeAll(remove);
    if (Attributes.bytes(whole) > Attributes.MAX_ITEM_BYTES) {
      throw new Reject("a document would be larger than DynamoDB's 400 KB");
    }
    Set<String> changed = new LinkedHashSet<>(set.keySet());
    changed.addAll(remove);
    TransactAction action = ifUnchanged(item, changed);
    return (item.isEmpty() || changed.size() > MAX_UPDATED)
        ? action.put(whole)
        : action.update(set, remove);
  }

  /** Returns the fields to store beside the key. {@code _id} is kept only where it is the id. */
  private BsonDocument attributesOf(BsonDocument document) {
    BsonDocument fields = Values.copyOf(document);
    if (!isOwnTable || !id.target().isKeyedById()) {
      fields.remove(Target.ID);
    }
    Iterator<BsonValue> idValues = id.fields().values().iterator();
    for (String name : isOwnTable ? Table.RESERVED : key.keySet()) {
      BsonValue value = fields.remove(name);
      if (value != null && isOwnTable) {
        throw new Reject(
            "the field " + name + " is Mailroom's own in DynamoDB, and cannot be written");
      }
      BsonValue ofId = isOwnTable ? id.id() : idValues.next();
      if (value != null && !BsonToJson.plain(value).equals(BsonToJson.plain(ofId))) {
        throw new Reject(
            "the value's \"" + name + "\" differs from the id that it is stored under");
      }
    }
    return fields;
  }

  /**
   * Requires the item to be unchanged. Other programs do not update the revision, so this also
   * compares as many attributes as fit in the expression.
   */
  private TransactAction ifUnchanged(Map<String, AttributeValue> item, Set<String> first) {
    TransactAction action = new TransactAction(table, key).ifItemExists(!item.isEmpty());
    if (item.isEmpty()) {
      return action;
    }
    AttributeValue bookkeeping = item.get(Bookkeeping.FIELD);
    action.ifHas(
        bookkeeping == null ? null : bookkeeping.m().get(REVISION), Bookkeeping.FIELD, REVISION);
    Stream.concat(first.stream(), item.keySet().stream())
        .distinct()
        .filter(name -> !name.equals(Bookkeeping.FIELD) && !key.containsKey(name))
        .filter(name -> isSmallOrAbsent(item.get(name)))
        .limit(MAX_COMPARED)
        .forEach(name -> action.ifHas(item.get(name), name));
    return action;
  }

  private static boolean isSmallOrAbsent(@Nullable AttributeValue value) {
    return value == null || Attributes.bytes(value) <= LARGEST_COMPARED_BYTES;
  }
}
