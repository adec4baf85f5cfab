package dev.mailroom.store.spi;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The effects of one message, which {@link InboxStore#commit} must store atomically.
 *
 * @param reads what the iterator read, without bookkeeping; any difference at commit is a conflict
 * @param removal a document to delete from a collection that {@link DocumentTransport#isIn is in}
 *     the store, even if the commit is a repeat
 * @param after the keys of marks that must be stored first; a missing one is a conflict. It is
 *     empty unless the store {@link InboxStore#commit(Commit, Runnable) queues} commits.
 */
public record Commit(
    Mark mark,
    Map<DocKey, Optional<BsonDocument>> reads,
    List<Write> writes,
    List<Publication> publications,
    @Nullable Removal removal,
    List<String> after) {

  public Commit(
      Mark mark,
      Map<DocKey, Optional<BsonDocument>> reads,
      List<Write> writes,
      List<Publication> publications,
      @Nullable Removal removal) {
    this(mark, reads, writes, publications, removal, List.of());
  }

  public Commit(
      Mark mark,
      Map<DocKey, Optional<BsonDocument>> reads,
      List<Write> writes,
      List<Publication> publications) {
    this(mark, reads, writes, publications, null);
  }

  /** Returns the key of every document that the commit read or writes. */
  public Set<DocKey> keys() {
    Set<DocKey> keys = new LinkedHashSet<>(reads.keySet());
    writes.forEach(write -> keys.add(write.key()));
    return keys;
  }

  /** Returns the keys of the marks that these commits must come after, other than their own. */
  public static Set<String> awaitedBy(List<Commit> commits) {
    Set<String> keys = new HashSet<>();
    commits.forEach(commit -> keys.addAll(commit.after));
    if (!keys.isEmpty()) {
      commits.forEach(commit -> keys.remove(commit.mark.key()));
    }
    return keys;
  }
}
