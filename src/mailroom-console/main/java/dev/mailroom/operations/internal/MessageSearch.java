package dev.mailroom.operations.internal;

import dev.mailroom.store.internal.failed.TextSearch;
import dev.mailroom.store.spi.FailedHead;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Picks the dead letters that mention a selection's text. */
final class MessageSearch {
  private final @Nullable TextSearch text;

  private MessageSearch(@Nullable TextSearch text) {
    this.text = text;
  }

  static MessageSearch of(Deployment deployment, Selection selection) {
    return new MessageSearch(selection.body() == null ? null : new TextSearch(selection.body()));
  }

  List<FailedHead> filter(List<FailedHead> heads, DeadLetters letters) {
    TextSearch wanted = text;
    return wanted == null
        ? heads
        : heads.stream()
            .filter(head -> letters.read(head).filter(wanted::isIn).isPresent())
            .toList();
  }
}
