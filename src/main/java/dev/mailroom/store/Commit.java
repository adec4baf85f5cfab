package dev.mailroom.store;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;

/**
 * The effects of one message.
 *
 * @param reads what the iterator saw, without bookkeeping; it must still be so at the commit
 */
public record Commit(
    Mark mark,
    Map<DocKey, Optional<BsonDocument>> reads,
    List<Write> writes,
    List<Publication> publications) {
  /** Every document that it read or writes. */
  public Set<DocKey> keys() {
    Set<DocKey> keys = new LinkedHashSet<>(reads.keySet());
    writes.forEach(write -> keys.add(write.key()));
    return keys;
  }
}
