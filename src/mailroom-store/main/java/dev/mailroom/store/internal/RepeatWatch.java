package dev.mailroom.store.internal;

import dev.mailroom.Message;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Guesses whether a message is a repeat. It only saves work: a commit finds the mark too, but then
 * wastes the transaction that it shares with others.
 */
public final class RepeatWatch {
  /** Twenty full transactions of the default size, beside the one that a wrong guess wastes. */
  private static final int SUSPECTS = 10_000;

  private final AtomicInteger suspectsLeft = new AtomicInteger();

  /** Repeats come in numbers, from a producer that sends twice or a source that is read again. */
  public void sawRepeat() {
    suspectsLeft.set(SUSPECTS);
  }

  public boolean suspects(Message message) {
    return message.receiveCount() > 1
        || suspectsLeft.getAndUpdate(left -> Math.max(0, left - 1)) > 0;
  }
}
