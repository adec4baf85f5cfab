package dev.mailroom.store;

import dev.mailroom.Reject;
import dev.mailroom.bson.Storable;
import dev.mailroom.bson.Values;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** One change to one document. Field names are literal: a dot or a $ in one is part of the name. */
public sealed interface Write {
  DocKey key();

  Version version();

  /**
   * Sets top-level fields, and makes the document if there is none.
   *
   * @param versionField where a document from before Mailroom states its own version
   */
  record Upsert(DocKey key, Version version, BsonDocument fields, @Nullable String versionField)
      implements Write {
    public Upsert {
      check(fields);
    }
  }

  /** Adds to a top-level number, which starts at 0. */
  record Increment(DocKey key, Version version, String field, BsonValue amount) implements Write {
    public Increment {
      check(new BsonDocument(field, amount));
      if (field.equals(Target.ID) || key.target().holdsId(field)) {
        throw new Reject("a document's id cannot be incremented");
      }
      if (!Values.isFinite(amount)) {
        throw new Reject("an increment must be a finite number");
      }
    }
  }

  /** Removes the document. */
  record Delete(DocKey key, Version version, @Nullable String versionField) implements Write {}

  private static void check(BsonDocument fields) {
    Storable.check(fields);
    if (fields.containsKey(Bookkeeping.FIELD)) {
      throw new Reject(
          "the field " + Bookkeeping.FIELD + " is Mailroom's own, and cannot be written");
    }
  }
}
