package dev.mailroom.internal;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;

/** An iterator that only picks another for each message. A loop looks through it for decoders. */
public interface IteratorSelector extends MessageIterator {

  MessageIterator select(Message message);

  @Override
  default void handle(Message message) throws Exception {
    select(message).handle(message);
  }
}
