package dev.mailroom.cli;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import java.util.concurrent.Semaphore;

/** A worker for config files that never returns, and ignores interrupts. */
public final class Hanging implements MessageIterator {
  @Override
  public void handle(Message message) {
    new Semaphore(0).acquireUninterruptibly();
  }
}
