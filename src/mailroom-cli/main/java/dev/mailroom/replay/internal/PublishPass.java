package dev.mailroom.replay.internal;

import dev.mailroom.MessageIterator;
import dev.mailroom.Reject;
import dev.mailroom.config.internal.ReplayedWorker;
import dev.mailroom.config.internal.ReplayedWorker.Input;
import dev.mailroom.internal.Backoff;
import dev.mailroom.internal.Text;
import dev.mailroom.replay.internal.Report.Count;
import dev.mailroom.spi.History.Entry;
import dev.mailroom.store.internal.Publications;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.InboxStore.Outcome;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Publication;
import java.util.List;

/**
 * Publishes the results of the replayed events again, one event after another, so that each key
 * keeps its order. Each event's records commit with a mark of this replay, so resuming repeats
 * none.
 */
record PublishPass(
    ReplayedWorker worker, InboxStore store, HistoryPass replayed, String replayId, Report report) {
  private static final Backoff BACKOFF = new Backoff(5, 1000);

  void run(Input input, Runnable progress) {
    MessageIterator routes = worker.iterator(input, new RecordingStore(store), true);
    input
        .history()
        .read(
            entry -> {
              try {
                if (replayed.wasReplayed(entry)) {
                  publish(entry, routes);
                }
              } catch (Reject failure) {
                report.failed(HistoryPass.nameOf(entry.message()), Text.firstLine(failure));
              }
              progress.run();
            });
  }

  private void publish(Entry entry, MessageIterator routes) {
    List<Publication> publications =
        RecordingStore.run(routes, entry.message()).map(Commit::publications).orElse(List.of());
    if (publications.isEmpty()) {
      return;
    }
    if (HistoryPass.estimateOf(entry) != null) {
      throw new Reject(
          "it was not published, because release 0.1.0 did not keep its position, and the next worker could not order it");
    }
    Mark mark = new Mark("mailroom replay", replayId, HistoryPass.keyOf(entry.message()));
    Outcome outcome = Publications.commit(store, mark, publications, BACKOFF);
    report.count(outcome.isApplied() ? Count.PUBLISHED : Count.PUBLISHED_BEFORE);
  }
}
