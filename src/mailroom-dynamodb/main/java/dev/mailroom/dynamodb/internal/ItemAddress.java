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
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;

/** Where one document lives, and the actions that change it there. */
public record ItemAddress(
    DocKey id, String table, Map<String, AttributeValue> key, boolean isOwnTable) {
  /** Changes with every write of Mailroom's, so that one comparison tells whether there was one. */
  private static final String REVISION = "revision";

  private static final int MOST_KEY_BYTES = 2048;

  // An expression has at most 4 KB.
  private static final int MOST_COMPARED = 80;
  private static final int MOST_UPDATED = 200;
  private static final int LARGEST_COMPARED_BYTES = 4096;

  public static ItemAddress of(DocKey id, String ownTable, @Nullable TargetTable existing) {
    Target target = id.target();
    String text = id.text();
    String partition = existing == null ? target.name() + "#" + text : text;
    if (partition.isEmpty() || Attributes.bytes(partition) > MOST_KEY_BYTES) {
      throw new Reject("a document's id is empty or longer than DynamoDB's 2,048 bytes");
    }
    if (existing != null) {
      return new ItemAddress(
          id, existing.table(), Map.of(existing.key(), Attributes.toAttribute(id.id())), false);
    }
    String type = Values.isNumber(id.id()) ? "number" : id.id().isString() ? "string" : "other";
    return new ItemAddress(
        id, ownTable, Table.key(partition, target.docIdField() + ":" + type), true);
  }

  /** The document that an item holds, with its id where its target expects it. */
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

  /** Stands for the item. In an existing table, every docIdField leads to the same one. */
  String digest() {
    return isOwnTable ? id.digest() : Digest.of(table, id.text());
  }

  /** Requires the item to be as it was read. */
  TransactWriteItem check(Map<String, AttributeValue> item) {
    return ifUnchanged(item, Set.of()).check();
  }

  TransactWriteItem delete(Map<String, AttributeValue> item) {
    return ifUnchanged(item, Set.of()).delete();
  }

  /**
   * Writes only the attributes that differ, so that other programs' keep their values and types.
   */
  TransactWriteItem write(Map<String, AttributeValue> item, BsonDocument document) {
    BsonDocument before = toDocument(item).map(this::attributesOf).orElseGet(BsonDocument::new);
    BsonDocument after = attributesOf(document);
    BsonValue book = after.remove(Bookkeeping.FIELD);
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
    if (book instanceof BsonDocument own) {
      own.put(REVISION, ObjectIds.next());
      if (!sets.emptiedPaths().isEmpty()) {
        own.put(SetKeeper.EMPTIED, sets.emptiedPaths());
      }
      remove.remove(Bookkeeping.FIELD);
      set.put(Bookkeeping.FIELD, Attributes.toAttribute(own));
    }
    Map<String, AttributeValue> whole = Table.join(Table.join(item, set), key);
    whole.keySet().removeAll(remove);
    if (Attributes.bytes(whole) > Attributes.MOST_ITEM_BYTES) {
      throw new Reject("a document would be larger than DynamoDB's 400 KB");
    }
    Set<String> changed = new LinkedHashSet<>(set.keySet());
    changed.addAll(remove);
    TransactAction action = ifUnchanged(item, changed);
    return (item.isEmpty() || changed.size() > MOST_UPDATED)
        ? action.put(whole)
        : action.update(set, remove);
  }

  /** The fields that are stored beside the key. An {@code _id} is only kept where it is the id. */
  private BsonDocument attributesOf(BsonDocument document) {
    BsonDocument fields = Values.copyOf(document);
    if (!isOwnTable || !id.target().isKeyedById()) {
      fields.remove(Target.ID);
    }
    for (String name : isOwnTable ? Table.RESERVED : key.keySet()) {
      BsonValue value = fields.remove(name);
      if (value != null && isOwnTable) {
        throw new Reject(
            "the field " + name + " is Mailroom's own in DynamoDB, and cannot be written");
      }
      if (value != null && !BsonToJson.plain(value).equals(BsonToJson.plain(id.id()))) {
        throw new Reject(
            "the value's \"" + name + "\" differs from the id that it is stored under");
      }
    }
    return fields;
  }

  /** Other programs leave the revision alone, so as many attributes as fit are compared too. */
  private TransactAction ifUnchanged(Map<String, AttributeValue> item, Set<String> first) {
    TransactAction action = new TransactAction(table, key).ifItemExists(!item.isEmpty());
    if (item.isEmpty()) {
      return action;
    }
    AttributeValue book = item.get(Bookkeeping.FIELD);
    action.ifHas(book == null ? null : book.m().get(REVISION), Bookkeeping.FIELD, REVISION);
    Stream.concat(first.stream(), item.keySet().stream())
        .distinct()
        .filter(name -> !name.equals(Bookkeeping.FIELD) && !key.containsKey(name))
        .filter(name -> isSmallOrAbsent(item.get(name)))
        .limit(MOST_COMPARED)
        .forEach(name -> action.ifHas(item.get(name), name));
    return action;
  }

  private static boolean isSmallOrAbsent(@Nullable AttributeValue value) {
    return value == null || Attributes.bytes(value) <= LARGEST_COMPARED_BYTES;
  }
}
