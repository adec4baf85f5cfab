package dev.mailroom.postgres.internal;

import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.SteadyClock;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/**
 * Tells the relays of other processes about commits, with NOTIFY and LISTEN. A relay also polls, so
 * a notification that is lost only causes a delay.
 */
final class Notifications {
  private static final String NOTIFY =
      "SELECT pg_notify('mailroom', topic) FROM unnest(?::text[]) AS topic";

  /** Commits within this time share one notification. */
  private static final long PAUSE_MILLIS = 5;

  /** How often the listener checks whether it should give its connection back. */
  private static final int CHECK_MILLIS = 100;

  /** The listener returns its connection this often, so that the pool can check and lend it. */
  private static final long HOLD_MILLIS = 5000;

  private static final Backoff BACKOFF = new Backoff(1000, 10_000);

  private final Database database;

  /** The topics that this process relays all of. */
  private final Set<String> relayedHere = ConcurrentHashMap.newKeySet();

  private final Set<String> unannounced = new HashSet<>();
  private boolean announcing;

  Notifications(Database database) {
    this.database = database;
  }

  void relaysAlone(String topic, boolean isAlone) {
    if (isAlone) {
      relayedHere.add(topic);
    } else {
      relayedHere.remove(topic);
    }
  }

  /**
   * Notifies in the background. PostgreSQL commits the transactions that notify one at a time, so a
   * notification inside each would limit their rate.
   */
  void announce(String topic) {
    if (relayedHere.contains(topic) || database.server().isPooled()) {
      return;
    }
    synchronized (this) {
      unannounced.add(topic);
      if (!announcing) {
        database.executor.execute(this::announceAll);
        announcing = true;
      }
    }
  }

  /** Notifies inside a caller's transaction, as nothing else can tell when that commits. */
  void announceOnCommit(Connection connection, List<String> topics) throws SQLException {
    database.update(connection, NOTIFY, List.of(topics));
  }

  private void announceAll() {
    for (List<String> topics = next(); !topics.isEmpty(); topics = next()) {
      try {
        database.query(NOTIFY, row -> true, topics);
      } catch (RuntimeException relayPolls) {
        // The commits report an outage themselves.
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
    }
  }

  private synchronized List<String> next() {
    List<String> topics = List.copyOf(unannounced);
    unannounced.clear();
    announcing = !topics.isEmpty();
    return topics;
  }

  /** Listens until the returned action runs. A pooler would not keep the session that listens. */
  Runnable listen(Consumer<String> onCommit) {
    if (database.server().isPooled()) {
      return () -> {};
    }
    AtomicBoolean stopped = new AtomicBoolean();
    CompletableFuture<Void> following =
        CompletableFuture.runAsync(() -> follow(onCommit, stopped), database.executor);
    return () -> {
      stopped.set(true);
      // The pool may close next, and would complain of a connection that is still in use.
      following.completeOnTimeout(null, 3 * CHECK_MILLIS, TimeUnit.MILLISECONDS).join();
    };
  }

  private void follow(Consumer<String> onCommit, AtomicBoolean stopped) {
    for (int failures = 0; !stopped.get(); ) {

      try {
        failures = database.call(connection -> listenOn(connection, onCommit, stopped)) ? 0 : 1;
      } catch (RuntimeException relayReportsOutages) {
        failures++;
      }
      if (failures > 0) {
        BACKOFF.sleepAfter(failures);
      }
    }
  }

  /** Listens for a while. Returns false if it gave way to work that needs the connection. */
  private boolean listenOn(Connection connection, Consumer<String> onCommit, AtomicBoolean stopped)
      throws SQLException {
    PGConnection driver = connection.unwrap(PGConnection.class);
    long until = SteadyClock.INSTANCE.millis() + HOLD_MILLIS;
    database.update(connection, "LISTEN mailroom", List.of());
    try {

      while (!stopped.get() && SteadyClock.INSTANCE.millis() < until) {
        for (PGNotification notification : driver.getNotifications(CHECK_MILLIS)) {
          onCommit.accept(notification.getParameter());
        }
        if (database.isShortOfConnections()) {
          return false;
        }
      }
      return true;
    } finally {
      database.update(connection, "UNLISTEN mailroom", List.of());
      driver.getNotifications();
    }
  }
}
