package dev.mailroom.cli;

import dev.mailroom.Message;
import dev.mailroom.store.Changes;
import dev.mailroom.store.InboxIterator;

/** A worker for config files that ends its process on the body "halt" or "exit". */
public final class Deadly implements InboxIterator {
  @Override
  public void handle(Message message, Changes changes) throws InterruptedException {
    if (message.body().equals("halt")) {
      Runtime.getRuntime().halt(7);
    } else if (message.body().equals("exit")) {
      System.exit(3);
    }
    Thread.sleep(message.body().equals("slow") ? 600_000 : 200);
    changes.increment("counts", message.body(), "n", 1);
  }
}
