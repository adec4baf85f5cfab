package dev.mailroom.store.internal.bson;

import dev.mailroom.internal.MemoryBudget;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Estimates the bytes that a BSON value takes on the heap. */
public final class HeapSize {
  private HeapSize() {}

  public static long of(BsonValue value) {
    long bytes = own(value);
    if (value instanceof BsonDocument document) {
      for (BsonValue field : document.values()) {
        bytes += of(field);
      }
    } else if (value instanceof BsonArray array) {
      for (BsonValue element : array) {
        bytes += of(element);
      }
    }
    return bytes;
  }

  /** Returns the size of the value alone, without the values inside it. */
  public static long own(BsonValue value) {
    if (value.isDocument() || value.isArray()) {
      return MemoryBudget.CONTAINER_BYTES;
    }
    return (long) MemoryBudget.VALUE_BYTES
        + (value instanceof BsonString text ? text.getValue().length() : 0);
  }
}
