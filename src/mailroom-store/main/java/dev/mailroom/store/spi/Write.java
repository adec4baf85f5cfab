package dev.mailroom.store.spi;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.Storable;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.merge.Bookkeeping;
import java.util.Collection;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** One change to one document. Field names are literal: a dot or a $ in one is part of the name. */
public sealed interface Write {
  DocKey key();

  WriteVersion version();

  /** Returns the top-level fields that it writes. */
  Collection<String> names();

  /** Returns the path of the version field, if the write's version came from one. */
  default @Nullable String versionField() {
    return null;
  }

  /** Sets top-level fields, and creates the document if it is missing. */
  record Upsert(
      DocKey key, WriteVersion version, BsonDocument fields, @Nullable String versionField)
      implements Write {
    public Upsert {
      check(fields);
    }

    @Override
    public Collection<String> names() {
      return fields.keySet();
    }
  }

  /** Removes top-level fields, and creates the document if it is missing. */
  record Unset(DocKey key, WriteVersion version, List<String> names) implements Write {
    public Unset {
      for (String name : names) {
        check(new BsonDocument(name, BsonNull.VALUE));
        if (name.equals(Target.ID) || key.target().holdsId(name)) {
          throw new Reject("a document's id cannot be removed");
        }
      }
    }
  }

  /** Adds to a top-level number, which starts at 0. */
  record Increment(DocKey key, WriteVersion version, String field, BsonValue amount)
      implements Write {
    public Increment {
      check(new BsonDocument(field, amount));
      if (field.equals(Target.ID) || key.target().holdsId(field)) {
        throw new Reject("a document's id cannot be incremented");
      }
      if (!Values.isFinite(amount)) {
        throw new Reject("an increment must be a finite number");
      }
    }

    @Override
    public Collection<String> names() {
      return List.of(field);
    }
  }

  /** Removes the document. */
  record Delete(DocKey key, WriteVersion version, @Nullable String versionField) implements Write {
    @Override
    public Collection<String> names() {
      return List.of();
    }
  }

  /**
   * Takes back what the write with this version did to these fields, unless another write has set
   * them since. A replay sends it. With {@code _id}, it removes a document that has only its id
   * left.
   */
  record Retract(DocKey key, WriteVersion version, List<String> names) implements Write {}

  /** Forgets the document's last delete if that has this version, so that older writes apply. */
  record Undelete(DocKey key, WriteVersion version) implements Write {
    @Override
    public Collection<String> names() {
      return List.of();
    }
  }

  /**
   * Changes nothing, and makes the commit a conflict unless these fields are as they were seen.
   * Unlike a read, it leaves the commit's other writes their places in the order.
   *
   * @param seen the document's fields, or null if it did not exist
   */
  record Expect(DocKey key, WriteVersion version, List<String> names, @Nullable BsonDocument seen)
      implements Write {}

  private static void check(BsonDocument fields) {
    Storable.check(fields);
    if (fields.containsKey(Bookkeeping.FIELD)) {
      throw new Reject(
          "the field " + Bookkeeping.FIELD + " is Mailroom's own, and cannot be written");
    }
  }
}
