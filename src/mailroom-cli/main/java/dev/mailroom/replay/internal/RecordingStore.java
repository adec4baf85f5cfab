package dev.mailroom.replay.internal;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Causes;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Names;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Mark;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lets a worker's own inbox run a message, and keeps the commit instead of storing it. */
final class RecordingStore implements InboxStore {
  private static final ThreadLocal<@Nullable Commit> RECORDED = new ThreadLocal<>();

  private final InboxStore real;

  RecordingStore(InboxStore real) {
    this.real = real;
  }

  /**
   * Returns what an iterator on this store would commit, or empty if no route takes the message.
   * Throws {@link Reject} for any failure but an outage.
   */
  static Optional<Commit> run(MessageIterator iterator, Message message) {
    if (message.isTicket()) {
      return Optional.empty();
    }
    try {
      iterator.handle(message);
      return Optional.ofNullable(RECORDED.get());
    } catch (Exception failure) {
      Throwable kind = Causes.kindOf(failure);
      if (kind instanceof Outage outage) {
        throw outage;
      }
      throw kind instanceof Reject reject ? reject : new Reject(failure.toString(), failure);
    } finally {
      RECORDED.remove();
    }
  }

  @Override
  public Outcome commit(Commit commit) {
    RECORDED.set(commit);
    return Outcome.REPEAT;
  }

  @Override
  public boolean isMarked(Mark mark) {
    return false;
  }

  @Override
  public void addFailed(FailedMessage message) {
    throw new UnsupportedOperationException("a replay only reports its failures");
  }

  @Override
  public FailedLog failedLog() {
    return real.failedLog();
  }

  @Override
  public Notes notes() {
    return real.notes();
  }

  @Override
  public Outbox outbox() {
    return real.outbox();
  }

  @Override
  public Names names() {
    return real.names();
  }

  @Override
  public <T> Optional<T> unwrap(Class<T> type) {
    return real.unwrap(type);
  }

  @Override
  public int usefulConcurrency() {
    return real.usefulConcurrency();
  }

  @Override
  public void close() {}
}
