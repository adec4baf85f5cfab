package dev.mailroom.store.spi;

import java.util.List;
import java.util.Optional;

/**
 * A store's part in a transaction that other code begins and ends, such as a framework's
 * transaction manager. {@link InboxStore}'s rules for deadlines apply. One thread calls all methods
 * except {@link #abort}.
 */
public interface JoinedTransaction {
  /**
   * Writes a message's mark, before the user's code runs.
   *
   * @return false if a commit with this mark is durable already
   * @throws Conflict if the transaction should start again
   */
  boolean mark(Mark mark);

  /** Runs a call to the outbox, which may read and write the store's notes. */
  default void stage(Runnable call) {
    call.run();
  }

  /**
   * Writes what was published, just before the commit. It throws the driver's error, or one caused
   * by it, and it must throw if the commit would quietly roll back.
   */
  void write(List<Publication> publications);

  /** As {@link OpenTransaction#translate}, for an error of the user's code or of the commit. */
  Optional<RuntimeException> translate(Exception thrown);

  /** Rolls back at once, where the owner has not and might still commit. It must not throw. */
  default void rollBack() {}

  /** Frees the transaction's locks while the user's code may still hang. It must not block. */
  default void abort() {}

  /**
   * Says that the transaction has ended, while its connection is still open. It must not throw.
   *
   * @param committed what it has published, which is nothing after a rollback
   */
  default void ended(List<Publication> committed) {}
}
