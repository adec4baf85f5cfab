package dev.mailroom.spi;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import org.jspecify.annotations.Nullable;

/**
 * What a loop needs of a store: a place for the messages that it gives up on, and a way to redrive
 * them. An inbox has one. It must be thread-safe.
 */
public interface DeadLetterSink {
  /**
   * Checks that the store does not know this source's names for something else, or throws {@link
   * Outage}. The loop calls it before the first receive, and runs the result when it closes.
   */
  Runnable open(Source source, @Nullable String channel);

  /**
   * Stores the message whole, or throws. The message is acknowledged once this returns, and the
   * same one may come again. A {@link Reject} says that it can never be stored.
   *
   * @return false if it was not stored because a copy of it has been applied meanwhile
   */
  boolean accept(Message message, Throwable failure, int attempts);

  /**
   * Runs the failed message that a {@linkplain Message#isTicket ticket} stands for, and removes it
   * if that returns.
   *
   * @return false if the message is another worker's, and so stays
   */
  boolean redrive(Message ticket, MessageIterator iterator) throws Exception;

  /** Returns where the loop records a run, so that it can detect one that kills the process. */
  Notes notes();
}
