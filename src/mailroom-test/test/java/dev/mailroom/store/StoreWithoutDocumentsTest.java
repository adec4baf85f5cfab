package dev.mailroom.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.memory.MemoryStore;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.spi.Notes;
import dev.mailroom.store.spi.Commit;
import dev.mailroom.store.spi.FailedLog;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.test.InboxConformance;
import dev.mailroom.test.OutboxConformance;

/** Shows that the inbox's and the outbox's suites ask for no documents. */
class StoreWithoutDocumentsTest implements InboxConformance, OutboxConformance {
  private final InboxStore store = new WithoutDocuments(new MemoryStore());

  @Override
  public InboxStore store() {
    return store;
  }

  /** Does not unwrap to a document store, and fails any commit that touches a document. */
  private record WithoutDocuments(InboxStore whole) implements InboxStore {
    @Override
    public Outcome commit(Commit commit) {
      assertThat(commit.keys()).isEmpty();
      assertThat(Publication.documents(commit.publications())).isEmpty();
      return whole.commit(commit);
    }

    @Override
    public boolean isMarked(Mark mark) {
      return whole.isMarked(mark);
    }

    @Override
    public Outbox outbox() {
      return whole.outbox();
    }

    @Override
    public void addFailed(FailedMessage message) {
      whole.addFailed(message);
    }

    @Override
    public FailedLog failedLog() {
      return whole.failedLog();
    }

    @Override
    public Notes notes() {
      return whole.notes();
    }

    @Override
    public Names names() {
      return whole.names();
    }

    @Override
    public int usefulConcurrency() {
      return whole.usefulConcurrency();
    }

    @Override
    public void close() {
      whole.close();
    }
  }
}
