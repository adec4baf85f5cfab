package dev.mailroom.store.spi;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The effects of one message.
 *
 * @param reads what the iterator saw, without bookkeeping; it must still be so at the commit
 * @param removal from a collection that {@link DocumentTransport#isIn is in} the store; a repeat
 *     makes it too
 */
public record Commit(
    Mark mark,
    Map<DocKey, Optional<BsonDocument>> reads,
    List<Write> writes,
    List<Publication> publications,
    @Nullable Removal removal) {
  public Commit(
      Mark mark,
      Map<DocKey, Optional<BsonDocument>> reads,
      List<Write> writes,
      List<Publication> publications) {
    this(mark, reads, writes, publications, null);
  }

  /** Every document that it read or writes. */
  public Set<DocKey> keys() {
    Set<DocKey> keys = new LinkedHashSet<>(reads.keySet());
    writes.forEach(write -> keys.add(write.key()));
    return keys;
  }
}
