package dev.mailroom.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.internal.Json;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.test.FailedConformance;
import dev.mailroom.test.InboxConformance;
import dev.mailroom.test.OutboxConformance;
import dev.mailroom.test.TimerConformance;
import dev.mailroom.testing.KilledTransactions;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestPostgres;
import dev.mailroom.testing.TestQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The suites that every store passes, and the commands. */
class PostgresStoreIT
    implements InboxConformance,
        FailedConformance,
        OutboxConformance,
        TimerConformance,
        KilledTransactions<PostgresTransaction> {
  private final String url = Counts.newDatabase(TestPostgres.shared());
  private final PostgresStore store = PostgresStore.connect(url);

  @Override
  public InboxStore store() {
    return store;
  }

  @Override
  public PostgresStore transactionalStore() {
    return store;
  }

  @Override
  public void addOne(PostgresTransaction tx, String name) throws SQLException {
    Counts.add(tx, name);
  }

  @Override
  public long count(String name) {
    return Counts.of(url, name);
  }

  @Override
  public String storeYaml() {
    return "{postgres: '" + url + "'}";
  }

  @Override
  public String workerYaml() {
    return "class: " + Counts.class.getName();
  }

  @Override
  public int roundSize() {
    return 150;
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void isSetUpRunAndRepairedWithTheCommands(@TempDir Path folder) throws Exception {
    String empty = TestPostgres.shared().newDatabase();
    TestQueue in = TestQueue.standard();
    TestQueue out = TestQueue.standard();
    String config =
        """
        store: {postgres: '${URL}'}
        topics: {in: {sqs: %s}, out: {sqs: %s}}
        workers:
          w: {from: in, routes: [{eventType: %s, publish: out}]}
        """;
    Files.writeString(
        folder.resolve("mailroom.yaml"), config.formatted(in.name(), out.name(), "other"));
    Map<String, String> variables = Map.of("URL", empty + "&password=hunter2");
    in.send(List.of("{\"eventType\": \"placed\"}"));

    assertThat(Program.mailroom(folder, variables, "run").exitsWith(1).err())
        .contains("run `mailroom init`")
        .doesNotContain("hunter2");
    assertThat(Program.mailroom(folder, Map.of(), "init", "--sql").exitsWith(0).out())
        .isEqualTo(PostgresStore.schemaSql());
    assertThat(Program.mailroom(folder, variables, "init").exitsWith(0).out())
        .contains("made the store's tables");
    Program.mailroom(folder, variables, "run", "--drain").exitsWith(0);
    assertThat(Program.mailroom(folder, variables, "failed", "list").exitsWith(0).out())
        .contains("no route for the event type \"placed\"");

    Files.writeString(
        folder.resolve("mailroom.yaml"), config.formatted(in.name(), out.name(), "placed"));
    String found =
        Program.mailroom(folder, variables, "find", "PLACED", "--json").exitsWith(0).out();
    String id = Json.tree(found).at("/failed/first/0/id").asText();
    String edited = "{\"eventType\": \"placed\", \"to\": \"Zoë\u0085\"}\n";
    Program.mailroom(folder, variables, "failed", "edit", id).type(edited).exitsWith(0);
    assertThat(
            Program.mailroom(folder, variables, "failed", "show", id, "--body-only")
                .exitsWith(0)
                .out())
        .isEqualTo(edited);
    Program.mailroom(folder, variables, "failed", "redrive", "--body", "\"to\"").exitsWith(0);
    Program.mailroom(folder, variables, "run", "--drain").exitsWith(0);

    assertThat(out.takeBodies()).singleElement().asString().contains("Zoë");
    assertThat(TestPostgres.execute(empty, "SELECT key FROM mailroom_failed")).isEmpty();
  }
}
