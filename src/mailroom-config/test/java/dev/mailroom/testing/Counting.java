package dev.mailroom.testing;

import dev.mailroom.Message;
import dev.mailroom.store.Changes;
import dev.mailroom.store.InboxIterator;

/** A worker for config files, whose effect shows if it is applied twice. */
public record Counting(Settings settings) implements InboxIterator {
  public record Settings(String target) {}

  @Override
  public void handle(Message message, Changes changes) {
    changes.increment(settings.target, message.json().path("n").intValue(), "count", 1);
  }
}
