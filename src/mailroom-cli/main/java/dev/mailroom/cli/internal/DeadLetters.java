package dev.mailroom.cli.internal;

import dev.mailroom.config.ConfigException;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.spi.FailedHead;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Somewhere that dead letters are kept. Not safe across threads. */
public interface DeadLetters {
  /**
   * Shows the visitor each page of those that fit, until it returns false. The other methods take
   * only what the visitor is being shown.
   *
   * @param after the {@link FailedHead#place} to go on from, or ""
   */
  void visit(Selection selection, String after, Predicate<List<FailedHead>> visitor);

  /** The whole of one, unless it has just gone. */
  Optional<FailedMessage> read(FailedHead head);

  /** Where a redrive would send it. Throws {@link ConfigException} if there is no such place. */
  String destination(FailedHead head);

  /** Sends them back, and says how many went. The others stay. */
  int redrive(List<FailedHead> page);

  void purge(List<FailedHead> page);
}
