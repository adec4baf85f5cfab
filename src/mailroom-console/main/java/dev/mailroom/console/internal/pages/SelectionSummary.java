package dev.mailroom.console.internal.pages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Page;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.Selection;
import dev.mailroom.store.spi.FailedHead;
import java.time.Instant;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What a selection of failed messages holds at one moment, in a fixed amount of memory.
 *
 * @param last when the latest of them failed
 * @param checksum tells whether two summaries are of the same messages. It ignores those that are
 *     being redriven, because they leave at any time.
 */
record SelectionSummary(
    long messages, long redriven, @Nullable FailedHead first, Instant last, long checksum) {
  private static final int MESSAGES_PER_READ = 4000;

  static SelectionSummary of(FailedMessages failed, Selection selection, Progress progress) {
    SelectionSummary summary = new SelectionSummary(0, 0, null, Instant.EPOCH, 0);
    for (String after = ""; after != null; ) {
      Page<FailedHead> page = failed.list(selection, after, MESSAGES_PER_READ, progress);
      for (FailedHead head : page.items()) {
        summary = summary.plus(head);
      }
      after = page.next();
    }
    return summary;
  }

  private SelectionSummary plus(FailedHead next) {
    CRC32C crc = new CRC32C();
    crc.update(next.place().getBytes(UTF_8));
    return new SelectionSummary(
        messages + 1,
        redriven + (next.redriven() ? 1 : 0),
        first == null ? next : first,
        next.failedAt(),
        checksum + (next.redriven() ? 0 : crc.getValue()));
  }
}
