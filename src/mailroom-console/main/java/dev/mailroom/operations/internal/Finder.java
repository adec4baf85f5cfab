package dev.mailroom.operations.internal;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.internal.Backlog;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.Timer;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.internal.bson.Values;
import dev.mailroom.store.internal.merge.FieldChange;
import dev.mailroom.store.spi.DocKey;
import dev.mailroom.store.spi.DocumentStore;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.Target;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.bson.BsonBinary;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.ObjectId;

/** Finds what Mailroom holds that mentions a text, such as an order number or an address. */
public record Finder(Deployment deployment) {
  private static final Pattern UUID_TEXT =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  /**
   * The matches of one kind.
   *
   * @param first the first few of them
   */
  public record Matches<T>(List<T> first, long count) {}

  /** A target document whose id is the text. */
  public record Document(String target, String docIdField, List<FieldChange> fields) {}

  /** Everything that was found. {@link Progress#gaps} says what could not be searched. */
  public record Findings(
      List<Document> documents,
      Matches<FailedHead> failed,
      Matches<OutboxRecord> records,
      Matches<WaitingTimers.Waiting> timers) {
    public boolean isEmpty() {
      return documents.isEmpty() && failed.count + records.count + timers.count == 0;
    }
  }

  /** Counts every match, and keeps the first ones. */
  private static final class MatchCollector<T> {
    private final List<T> first = new ArrayList<>();
    private final int limit;
    private final Progress progress;
    private long count;

    MatchCollector(int limit, Progress progress) {
      this.limit = limit;
      this.progress = progress;
    }

    /** Returns whether to go on. */
    boolean add(int examined, List<T> matches) {
      matches.stream().limit(limit - first.size()).forEach(first::add);
      count += matches.size();
      progress.add(examined, matches.size());
      return !progress.isStopped();
    }

    Matches<T> matches() {
      return new Matches<>(first, count);
    }
  }

  /** Returns at most {@code limit} matches of each kind. It changes nothing. */
  public Findings find(String text, int limit, Progress progress) {
    Selection mentions = Selection.all().withBody(text);
    MessageSearch search = MessageSearch.inStore(deployment, text, progress);
    List<Document> documents = documents(text, progress);

    // A message moves from a timer to the outbox, and from there to failed. The search follows
    // that order, so that it finds a message that moves meanwhile.
    MatchCollector<WaitingTimers.Waiting> timers = new MatchCollector<>(limit, progress);
    WaitingTimers waiting = new WaitingTimers(deployment);
    waiting
        .from(null)
        .takeWhile(timer -> !progress.isStopped())
        .forEach(
            timer -> {
              boolean matches =
                  timer.key().equals(Timer.key(timer.scope(), text))
                      || search.matches(timer.toRecord());
              timers.add(1, matches ? List.of(waiting.describe(timer)) : List.of());
            });

    MatchCollector<OutboxRecord> records = new MatchCollector<>(limit, progress);
    Backlog.visit(
        StoreOutbox.of(deployment.store()).relays(),
        page -> records.add(page.size(), page.stream().filter(search::matches).toList()));

    MatchCollector<FailedHead> failed = new MatchCollector<>(limit, progress);
    new StoredDeadLetters(deployment).visit(mentions, "", progress, page -> failed.add(0, page));
    return new Findings(documents, failed.matches(), records.matches(), timers.matches());
  }

  private List<Document> documents(String text, Progress progress) {
    DocumentStore store = deployment.store().unwrap(DocumentStore.class).orElse(null);
    if (store == null) {
      return List.of();
    }
    List<Document> found = new ArrayList<>();
    Set<List<Object>> seen = new HashSet<>();
    for (Target target : deployment.targets()) {
      try {
        keys(target, text).stream()
            .flatMap(key -> store.peek(key).stream())
            .filter(stored -> seen.add(List.of(target.name(), stored)))
            .forEach(
                stored ->
                    found.add(
                        new Document(target.name(), target.docIdField(), FieldChange.of(stored))));
      } catch (Outage e) {
        progress.addGap(
            "the target \"%s\" was not searched: %s".formatted(target.name(), Text.firstLine(e)));
      }
    }
    return found;
  }

  /** Returns a key for each type that the text could stand for. A compound id is a JSON array. */
  private static List<DocKey> keys(Target target, String text) {
    List<BsonValue> ids = new ArrayList<>(List.of(new BsonString(text)));
    BsonValue parsed = Payloads.fromBody(text);
    if (parsed.isArray() || parsed.isDocument() || Values.isFinite(parsed)) {
      ids.add(parsed);
    }
    if (ObjectId.isValid(text)) {
      ids.add(new BsonObjectId(new ObjectId(text)));
    }
    if (UUID_TEXT.matcher(text).matches()) {
      ids.add(new BsonBinary(UUID.fromString(text)));
    }
    return ids.stream().flatMap(id -> key(target, id).stream()).toList();
  }

  private static Optional<DocKey> key(Target target, BsonValue id) {
    try {
      return Optional.of(DocKey.of(target, id));
    } catch (Reject unsuitable) {
      return Optional.empty();
    }
  }
}
