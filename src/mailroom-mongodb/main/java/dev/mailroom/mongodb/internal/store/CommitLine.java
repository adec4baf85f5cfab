package dev.mailroom.mongodb.internal.store;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.PushOptions;
import com.mongodb.client.model.ReturnDocument;
import com.mongodb.client.model.Updates;
import dev.mailroom.internal.SteadyClock;
import dev.mailroom.store.internal.bson.ObjectIds;
import dev.mailroom.store.internal.commit.GroupCommit;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.DocKey;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * Makes processes take turns with the transactions that would abort each other. MongoDB has no lock
 * to wait for, so one document lists the batches that want to commit, each with hashes of its
 * claims. A batch waits for those before it that share a claim.
 *
 * <p>The line costs two writes for each transaction, so a process uses it only after it has met
 * contention. It only saves work, and no result depends on it.
 */
final class CommitLine {
  private static final Bson DOCUMENT = Filters.eq("commits");
  private static final String LINE = "line";
  private static final String ID = "id";
  private static final String CLAIMS = "claims";

  /** Bounds the document, in which a killed process leaves its entry. */
  private static final int MAX_ENTRIES = 100;

  /**
   * After it meets contention, a process uses the line for this much time in transactions. Idle
   * time does not count, or else each burst of messages would begin with a round of aborts.
   */
  private static final long CONTENDED_MILLIS = 10_000;

  /** A batch that holds up another for this long is taken for dead, and removed. */
  private static final long MAX_TURN_MILLIS = 2000;

  private static final long MAX_WAIT_MILLIS = 10_000;

  /**
   * The winner of a conflict does not notice it. So a process outside the line checks for batches
   * that wait for it, whenever it has spent this long in transactions.
   */
  private static final long CHECK_MILLIS = 200;

  /** A waiting batch looks this many times during a transaction of the usual length. */
  private static final int POLLS_PER_TURN = 16;

  private static final int MAX_KEPT_TURNS = 3;

  private final MongoCollection<BsonDocument> leases;
  private final AtomicReference<@Nullable Entry> kept = new AtomicReference<>();

  /** The time spent in transactions so far. The next two fields are times on this clock. */
  private final AtomicLong busyMillis = new AtomicLong();

  private volatile long contendedUntil;
  private volatile long checkedAt;
  private volatile long lastTurnMillis;

  private record Entry(BsonValue id, Set<Integer> claims, int timesKept) {}

  CommitLine(MongoCollection<BsonDocument> leases) {
    this.leases = leases.withWriteConcern(WriteConcern.W1).withReadConcern(ReadConcern.LOCAL);
  }

  Turn turnFor(List<Commit> commits) {
    return new Turn(commits);
  }

  void noteContention() {
    contendedUntil = busyMillis.get() + CONTENDED_MILLIS;
  }

  private boolean isContended() {
    return busyMillis.get() < contendedUntil;
  }

  /** One batch's place in the line. */
  final class Turn implements AutoCloseable {
    private final List<Commit> commits;
    private @Nullable Entry entry;
    private long startedAt = now();
    private boolean hasReruns;

    private Turn(List<Commit> commits) {
      this.commits = commits;
    }

    /** Waits for this batch's turn, if there is contention. Call it before each try. */
    void await() {
      if (!isContended() && busyMillis.get() - checkedAt >= CHECK_MILLIS) {
        checkedAt = busyMillis.get();
        rivalsIn(leases.find(DOCUMENT).first(), newEntry());
      }
      if (entry == null && isContended()) {
        Entry own = newEntry();
        Entry inherited = kept.get();
        if (inherited != null
            && !Collections.disjoint(inherited.claims, own.claims)
            && kept.compareAndSet(inherited, null)) {
          entry = inherited;
        } else {
          entry = own;
          waitFor(rivalsIn(join(own), own));
        }
        startedAt = now();
      }
    }

    /**
     * Passes the turn to this process's next batch, because some messages had read outdated
     * documents. If another process came between, their next runs would be outdated too.
     */
    void keepForReruns() {
      noteContention();
      hasReruns = true;
    }

    @Override
    public void close() {
      lastTurnMillis = now() - startedAt;
      busyMillis.addAndGet(lastTurnMillis);
      Entry left = entry;
      if (left != null && hasReruns && left.timesKept < MAX_KEPT_TURNS) {
        left = kept.getAndSet(new Entry(left.id, left.claims, left.timesKept + 1));
      }
      try {
        if (left != null) {
          remove(left.id);
        }
      } catch (MongoException nextBatchRemovesIt) {
        // The transaction's own result must reach its callers.
      }
    }

    private Entry newEntry() {
      Set<Integer> claims = new HashSet<>();
      for (Commit commit : commits) {
        GroupCommit.claimsOf(commit, DocKey::digest).forEach(claim -> claims.add(claim.hashCode()));
      }
      return new Entry(ObjectIds.next(), claims, 0);
    }
  }

  private @Nullable BsonDocument join(Entry entry) {
    ByteBuffer hashes = ByteBuffer.allocate(entry.claims.size() * Integer.BYTES);
    entry.claims.forEach(hashes::putInt);
    BsonDocument stored =
        new BsonDocument(ID, entry.id).append(CLAIMS, new BsonBinary(hashes.array()));
    return leases.findOneAndUpdate(
        DOCUMENT,
        Updates.pushEach(LINE, List.of(stored), new PushOptions().slice(-MAX_ENTRIES)),
        new FindOneAndUpdateOptions().upsert(true).returnDocument(ReturnDocument.BEFORE));
  }

  /** Returns the ids of the entries that share a claim with this one, and notes any contention. */
  private List<BsonValue> rivalsIn(@Nullable BsonDocument line, Entry own) {
    List<BsonValue> rivals = new ArrayList<>();
    for (BsonDocument other : entriesOf(line)) {
      IntBuffer hashes = ByteBuffer.wrap(other.getBinary(CLAIMS).getData()).asIntBuffer();
      if (IntStream.range(0, hashes.limit()).map(hashes::get).anyMatch(own.claims::contains)) {
        rivals.add(other.get(ID));
        noteContention();
      }
    }
    return rivals;
  }

  private void waitFor(List<BsonValue> rivals) {
    long giveUpAt = now() + MAX_WAIT_MILLIS;
    long movedAt = now();
    while (!rivals.isEmpty() && now() < giveUpAt) {
      long pause = Math.min(lastTurnMillis, MAX_TURN_MILLIS) * rivals.size() / POLLS_PER_TURN;
      LockSupport.parkNanos(
          TimeUnit.MILLISECONDS.toNanos(Math.max(1, Math.min(pause, CHECK_MILLIS))));
      BsonDocument ids =
          leases.find(DOCUMENT).projection(Projections.include(LINE + "." + ID)).first();
      if (rivals.retainAll(entriesOf(ids).stream().map(one -> one.get(ID)).toList())) {
        movedAt = now();
      } else if (now() - movedAt > MAX_TURN_MILLIS) {
        remove(rivals.get(0));
      }
    }
  }

  private void remove(BsonValue id) {
    leases.updateOne(DOCUMENT, Updates.pull(LINE, new BsonDocument(ID, id)));
  }

  private static List<BsonDocument> entriesOf(@Nullable BsonDocument line) {
    return line == null
        ? List.of()
        : line.getArray(LINE).stream().map(BsonValue::asDocument).toList();
  }

  private static long now() {
    return SteadyClock.INSTANCE.millis();
  }
}
