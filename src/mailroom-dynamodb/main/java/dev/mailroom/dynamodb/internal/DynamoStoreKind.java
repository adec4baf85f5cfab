package dev.mailroom.dynamodb.internal;

import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.dynamodb.TargetTable;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.StoreKind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The DynamoDB store of a config file. */
public final class DynamoStoreKind implements StoreKind {
  @Override
  public List<String> addressKeys() {
    return List.of("dynamodb");
  }

  @Override
  public Definition read(Section store, Map<String, Section> targets) {
    return new WithTargets(targets);
  }

  private static Optional<TargetTable> tableOf(Section target) {
    return target
        .optional("table")
        .map(table -> new TargetTable(table.text(), target.required("key").text()));
  }

  private record WithTargets(Map<String, Section> targets) implements Definition {
    @Override
    public String describe(Setting address) {
      return "the DynamoDB table " + address.text();
    }

    @Override
    public InboxStore open(Setting address) {
      Map<String, TargetTable> tables = new HashMap<>();
      targets.forEach((name, entry) -> tableOf(entry).ifPresent(table -> tables.put(name, table)));
      return address.checked(() -> DynamoStore.open(address.text(), tables));
    }

    @Override
    public int usefulConcurrency() {
      return DynamoStore.USEFUL_CONCURRENCY;
    }

    @Override
    public boolean opensWithoutConnecting() {
      return true;
    }
  }
}
