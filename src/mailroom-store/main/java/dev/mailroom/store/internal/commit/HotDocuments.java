package dev.mailroom.store.internal.commit;

import dev.mailroom.internal.SteadyClock;
import dev.mailroom.store.spi.DocKey;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The documents that several messages of this process read and then write at the same time. In a
 * race all but one would conflict, so they take turns. A turn ends as soon as its commit is queued,
 * and the next message reads the document as that commit will leave it. Many can thus share one
 * transaction.
 *
 * <p>No result depends on this class, because the transaction checks every read.
 */
public final class HotDocuments {
  /** After this long a turn ends anyway, so that a stuck message does not block the rest. */
  private static final long MAX_TURN_MILLIS = 10_000;

  /**
   * A document cools after this many turns in a row without an update. Writers without a read wait
   * for the conflicted messages first, which they would otherwise keep from ever committing.
   */
  private static final int TURNS_TO_COOL = 8;

  private final ReentrantLock lock = new ReentrantLock();
  private final Map<DocKey, Hot> documents = new ConcurrentHashMap<>();

  /**
   * A document as a queued commit will leave it.
   *
   * @param isWrong is shared by the forecasts that build on each other, and set if one of their
   *     commits is not applied
   * @param settled completes when the commit has ended
   */
  record Forecast(
      Optional<BsonDocument> document, AtomicBoolean isWrong, CompletableFuture<Void> settled) {}

  /** What a message did with a document in its turn. */
  enum Use {
    READ,
    WRITE,
    /** It read the document, and then wrote it. */
    UPDATE
  }

  /** One message, which may have turns at several documents. */
  final class Visitor {
    private final Condition hasTurn = lock.newCondition();
    private @Nullable Hot waitsFor;
  }

  private static final class Hot {
    /** The first has the turn. */
    final Deque<Visitor> line = new ArrayDeque<>();

    /** The messages that have conflicted over the document, and are not done yet. */
    final Set<Visitor> conflicted = new HashSet<>();

    long turnStartedAt;
    Use lastUse = Use.UPDATE;
    int turnsSinceUpdate;
    @Nullable Forecast forecast;
  }

  Visitor newVisitor() {
    return new Visitor();
  }

  boolean isHot(DocKey key) {
    return documents.containsKey(key);
  }

  /** Makes a document hot, because this message has conflicted over it. */
  void addConflicted(DocKey key, Visitor visitor) {
    locked(
        () -> {
          Hot hot = documents.computeIfAbsent(key, unused -> new Hot());
          hot.conflicted.add(visitor);
          hot.turnsSinceUpdate = 0;
        });
  }

  void removeConflicted(DocKey key, Visitor visitor) {
    update(key, hot -> hot.conflicted.remove(visitor));
  }

  /** Waits for a turn. Returns false if the document is not hot, or the wait would deadlock. */
  boolean awaitTurn(DocKey key, Visitor visitor) {
    lock.lock();
    try {
      Hot hot = documents.get(key);
      if (hot == null || wouldDeadlock(hot, visitor)) {
        return false;
      }
      hot.line.add(visitor);
      if (hot.line.size() == 1) {
        startTurn(hot);
      }
      visitor.waitsFor = hot;
      // A document that cools has its line cleared.
      while (!visitor.equals(hot.line.peek()) && hot.line.contains(visitor)) {
        long left = hot.turnStartedAt + MAX_TURN_MILLIS - SteadyClock.INSTANCE.millis();
        if (left > 0) {
          visitor.hasTurn.await(left, TimeUnit.MILLISECONDS);
        } else {
          hot.line.remove();
          startTurn(hot);
        }
      }
      return visitor.equals(hot.line.peek());
    } catch (InterruptedException e) {
      endTurn(key, visitor, Use.READ, null);
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for another commit");
    } finally {
      visitor.waitsFor = null;
      lock.unlock();
    }
  }

  private static boolean wouldDeadlock(Hot wanted, Visitor visitor) {
    Set<Visitor> seen = new HashSet<>();
    Visitor holder = wanted.line.peek();
    while (holder != null && seen.add(holder)) {
      holder = holder.waitsFor == null ? null : holder.waitsFor.line.peek();
    }
    return seen.contains(visitor);
  }

  /** Returns the document as the queued commits will leave it, if there are any. */
  Optional<Forecast> forecast(DocKey key) {
    AtomicReference<@Nullable Forecast> found = new AtomicReference<>();
    update(key, hot -> found.set(hot.forecast));
    return Optional.ofNullable(found.get()).filter(forecast -> !forecast.isWrong.get());
  }

  /**
   * Ends a turn, or a wait for one.
   *
   * @param forecast what the next message should read, or null if that stays the same
   */
  void endTurn(DocKey key, Visitor visitor, Use use, @Nullable Forecast forecast) {
    update(
        key,
        hot -> {
          boolean hadTurn = visitor.equals(hot.line.peek());
          hot.line.remove(visitor);
          if (hadTurn) {
            hot.forecast = forecast == null ? hot.forecast : forecast;
            hot.lastUse = use;
            hot.turnsSinceUpdate = use == Use.UPDATE ? 0 : hot.turnsSinceUpdate + 1;
            startTurn(hot);
          }
        });
  }

  /** Forgets a forecast whose commit has ended, as the store now has the truth. */
  void settle(DocKey key, Forecast forecast, boolean wasApplied) {
    if (!wasApplied) {
      forecast.isWrong.set(true);
    }
    update(key, hot -> hot.forecast = forecast.equals(hot.forecast) ? null : hot.forecast);
  }

  private static void startTurn(Hot hot) {
    hot.turnStartedAt = SteadyClock.INSTANCE.millis();
    if (!hot.line.isEmpty()) {
      hot.line.element().hasTurn.signal();
    }
  }

  /** Changes a document's entry if it has one, and drops the entry once it is no longer hot. */
  private void update(DocKey key, Consumer<Hot> change) {
    locked(
        () -> {
          Hot hot = documents.get(key);
          if (hot == null) {
            return;
          }
          change.accept(hot);
          boolean isUnused = hot.line.isEmpty() && hot.forecast == null;
          boolean isCool = hot.turnsSinceUpdate >= TURNS_TO_COOL;
          if (hot.conflicted.isEmpty() ? isUnused || isCool : isCool && hot.lastUse == Use.READ) {
            documents.remove(key);
            hot.line.forEach(visitor -> visitor.hasTurn.signal());
            hot.line.clear();
          }
        });
  }

  private void locked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }
}
