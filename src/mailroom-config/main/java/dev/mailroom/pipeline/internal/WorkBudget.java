package dev.mailroom.pipeline.internal;

import dev.mailroom.Reject;
import dev.mailroom.store.internal.bson.HeapSize;
import dev.mailroom.store.internal.bson.Storable;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Limits the memory and work of one document's run, so that a runaway fails only its message. */
public final class WorkBudget {
  private static final int MAX_LEVELS = 200;
  private static final long MAX_STEPS = 100_000_000;

  /** The approximate number of bytes that BSON uses for a value, apart from its text. */
  public static final int VALUE_BYTES = 12;

  /** Several runs go on at once, and each holds the input and the results of a stage. */
  private static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 12;

  private long steps;

  public void spend(long count) {
    steps += count;
    if (steps > MAX_STEPS) {
      throw new Reject("the pipeline takes more than " + MAX_STEPS + " steps for this message");
    }
  }

  /** Returns the size if a value that large may be built, and otherwise throws {@link Reject}. */
  public long allow(long bytes) {
    if (bytes > Storable.MAX_BYTES) {
      throw new Reject("the pipeline makes more than 16 MiB of this message");
    }
    return bytes;
  }

  /** Starts to measure the values of one array, variable or stage. */
  public Tally tally() {
    return new Tally();
  }

  /** Adds up sizes. Values share parts, so one that is small in memory can be huge when written. */
  public final class Tally {
    private long bytes;
    private long heapBytes;

    public void add(BsonValue value) {
      add(value, 1);
    }

    private void add(BsonValue value, int level) {
      spend(1);
      if (level > MAX_LEVELS) {
        throw new Reject("the pipeline makes more than " + MAX_LEVELS + " levels of this message");
      }
      int length = value instanceof BsonString text ? text.getValue().length() : 0;
      bytes = allow(bytes + VALUE_BYTES + length);
      heapBytes += HeapSize.own(value);
      if (heapBytes > MAX_HEAP_BYTES) {
        throw new Reject(
            "the pipeline makes more than a twelfth of the heap (%d MB) of this message; raise -Xmx, and redrive it"
                .formatted(MAX_HEAP_BYTES >> 20));
      }
      if (value instanceof BsonDocument document) {
        for (Map.Entry<String, BsonValue> field : document.entrySet()) {
          bytes += field.getKey().length();
          add(field.getValue(), level + 1);
        }
      } else if (value instanceof BsonArray array) {
        for (BsonValue element : array) {
          add(element, level + 1);
        }
      }
    }
  }
}
