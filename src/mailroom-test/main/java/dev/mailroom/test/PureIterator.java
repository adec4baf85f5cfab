package dev.mailroom.test;

import dev.mailroom.Message;
import dev.mailroom.store.Changes;
import dev.mailroom.store.InboxIterator;

/** Declares an iterator pure, so that the inbox leaves it to the commit to find a repeat. */
record PureIterator(InboxIterator iterator) implements InboxIterator {
  static InboxIterator pure(InboxIterator iterator) {
    return new PureIterator(iterator);
  }

  @Override
  public void handle(Message message, Changes changes) throws Exception {
    iterator.handle(message, changes);
  }

  @Override
  public boolean isPure() {
    return true;
  }
}
