package dev.mailroom.postgres.internal;

import dev.mailroom.postgres.PostgresOptions;
import dev.mailroom.postgres.PostgresStore;
import dev.mailroom.postgres.PostgresTransaction;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.StoreKind;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads a config file's PostgreSQL store. Its tables are made by {@code init}, not by opening it.
 */
public final class PostgresStoreKind implements StoreKind {
  @Override
  public List<String> addressKeys() {
    return List.of("postgres");
  }

  @Override
  public List<String> optionKeys() {
    return List.of("poolSize", "timeout");
  }

  @Override
  public Definition read(Section store, Map<String, Section> targets) {
    PostgresOptions defaults = PostgresOptions.DEFAULTS.withCreateTables(false);
    PostgresOptions sized =
        store.read("poolSize", defaults, value -> defaults.withPoolSize(value.integer()));
    // MongoDB has the key timeout too, and allows shorter times. So it is checked here only if the
    // file lists PostgreSQL.
    boolean isListed = store.optional("postgres").isPresent();
    return new WithOptions(
        isListed
            ? store.read("timeout", sized, value -> sized.withTimeout(value.duration()))
            : sized);
  }

  private record WithOptions(PostgresOptions options) implements Definition {
    @Override
    public String describe(Setting address) {
      return address.checked(() -> JdbcUrl.parse(address.text())).toString();
    }

    @Override
    public InboxStore open(Setting address) {
      return address.checked(() -> PostgresStore.connect(address.text(), options));
    }

    @Override
    public int usefulConcurrency() {
      return options.poolSize();
    }

    @Override
    public boolean holdsDocuments() {
      return false;
    }

    @Override
    public Optional<Class<? extends Transaction>> transactionType() {
      return Optional.of(PostgresTransaction.class);
    }

    @Override
    public Optional<String> schemaSql() {
      return Optional.of(Schema.SQL);
    }
  }
}
