package dev.mailroom.config.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.mongodb.MongoTransaction;
import dev.mailroom.postgres.PostgresStore;
import dev.mailroom.postgres.PostgresTransaction;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.TransactionIterator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code check} lets a file do with each kind of store. No test contacts a server. */
public class StoreConfigTest {
  private static final String PUBLISHING = "routes: [{publish: out}]";

  @TempDir Path folder;

  public static final class OnPostgres implements TransactionIterator<PostgresTransaction> {
    @Override
    public void handle(Message message, PostgresTransaction tx) {}
  }

  public abstract static class Base<T extends Transaction> implements TransactionIterator<T> {
    @Override
    public void handle(Message message, T tx) {}
  }

  public static final class OnMongo extends Base<MongoTransaction> {}

  public static final class OnAny extends Base<Transaction> {}

  /** The store is on line 1, the topic {@code out} on line 4, and the worker on line 6. */
  private Config read(String store, String out, String worker) throws IOException {
    String yaml =
        """
        store: {%s}
        topics:
          in: {sqs: in}
          out: {%s}
        workers:
          w: {from: in, %s}
        """
            .formatted(store, out, worker)
            .replace("POSTGRES", "postgres: 'jdbc:postgresql://127.0.0.1:1/shop?password=secret'")
            .replace("MONGODB", "mongodb: 'mongodb://127.0.0.1:1/shop'");
    return Config.read(Files.writeString(folder.resolve("mailroom.yaml"), yaml), Map.of());
  }

  private static String nameOf(String worker) {
    return StoreConfigTest.class.getName() + "$" + worker;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      POSTGRES                               | sqs: out          | routes: [{target: orders}]    | 6 | a route can publish but cannot have a target
      POSTGRES                               | sqs: out          | target: orders, routes: [{}]  | 6 | a route can publish but cannot have a target
      POSTGRES, targets: {orders: {key: id}} | sqs: out          | routes: [{publish: out}]      | 1 | it cannot have targets
      POSTGRES                               | collection: audit | routes: [{publish: out}]      | 1 | the collection of the topic "out" needs a mongodb of its own
      """)
  void refusesWhatNeedsDocumentsOnPostgres(
      String store, String out, String worker, int line, String need) throws IOException {
    Config config = read(store, out, worker);
    String error = line + ": a postgres store holds no documents, so " + need;

    assertThatThrownBy(config::check).hasMessageContaining(error);
    try (Wiring wiring = Wiring.of(config)) {
      assertThatThrownBy(wiring::store).hasMessageContaining(error);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"sqs: out", "collection: audit, MONGODB"})
  void letsARoutePublishOnPostgres(String out) throws IOException {
    Config config = read("POSTGRES", out, PUBLISHING);

    config.check();

    assertThat(config.describe()).startsWith("store: PostgreSQL at 127.0.0.1:1, database shop");
  }

  @Test
  void allowsATargetWhilePostgresIsListedButNotChosen() throws IOException {
    Config config = read("postgres: '${URL:-}', MONGODB", "sqs: out", "routes: [{target: orders}]");

    config.check();

    assertThat(config.describe().get(0)).contains("MongoDB");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      MONGODB     | OnPostgres | needs a PostgresTransaction, and this store has a MongoTransaction
      dynamodb: t | OnPostgres | needs a PostgresTransaction, and this store has a DynamoTransaction
      POSTGRES    | OnMongo    | needs a MongoTransaction, and this store has a PostgresTransaction
      """)
  void refusesAClassThatNeedsAnotherStoresTransaction(String store, String worker, String error)
      throws IOException {
    Config config = read(store, "sqs: out", "class: " + nameOf(worker));

    assertThatThrownBy(config::check).hasMessageEndingWith("6: " + nameOf(worker) + " " + error);
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRES, OnPostgres",
    "MONGODB, OnMongo",
    "POSTGRES, OnAny",
    "MONGODB, OnAny",
    "dynamodb: t, OnAny"
  })
  void acceptsAClassThatTakesTheStoresTransaction(String store, String worker) throws IOException {
    Config config = read(store, "sqs: out", "class: " + nameOf(worker));

    config.check();

    assertThat(config.describe()).anyMatch(line -> line.contains(nameOf(worker)));
  }

  @Test
  void refusesAClassThatNeedsADriverOnAStoreInMemory() throws IOException {
    Config config = read("POSTGRES", "sqs: out", "class: " + nameOf("OnPostgres"));

    try (Wiring wiring = Wiring.of(config).useStore(new MemoryStore()).offline()) {
      assertThatThrownBy(() -> wiring.iterator("w"))
          .hasMessageEndingWith(
              "needs a PostgresTransaction, and this store has one that can only publish");
    }
  }

  @Test
  void refusesAKeyOfThreeFieldsOnlyOnATable() throws IOException {
    String store = "dynamodb: t, targets: {stock: {%skey: [PK, SK, site]}}";

    assertThatThrownBy(() -> read(store.formatted("table: Shop, "), "sqs: out", PUBLISHING))
        .hasMessageEndingWith(
            "1: a table's key is its partition key, or a list of that and its sort key");
    assertThat(read(store.formatted(""), "sqs: out", PUBLISHING).store.docIdFields("stock"))
        .containsExactly("PK", "SK", "site");
  }

  @Test
  void givesTheSqlOfPostgresWithoutItsUrlAndOfNoOtherStore() throws IOException {
    assertThat(read("postgres: '${URL}'", "sqs: out", PUBLISHING).schemaSql())
        .isEqualTo(PostgresStore.schemaSql());
    assertThatThrownBy(read("MONGODB", "sqs: out", PUBLISHING)::schemaSql)
        .hasMessageEndingWith("1: store names no SQL database, so there is no SQL to print");
  }

  @Test
  void hasASweepDeleteFailedMessagesOnlyIfTheFileGivesARetention() throws IOException {
    Message message = Message.builder("in", "1", "{}").build();
    for (String retention : List.of("", ", failedRetention: 30d")) {
      MemoryStore store = new MemoryStore();
      store.addFailed(new FailedMessage("w", "1", message, "why", "", 1, Instant.EPOCH));
      try (Wiring wiring = Wiring.of(read("POSTGRES" + retention, "sqs: out", PUBLISHING))) {
        wiring.useStore(store).offline().store().outbox().sweep(Duration.ofMinutes(1));
        assertThat(store.failed(1)).hasSize(retention.isEmpty() ? 1 : 0);
      }
    }
    assertThatThrownBy(() -> read("POSTGRES, failedRetention: 0", "sqs: out", PUBLISHING))
        .hasMessageContaining("leave it out to keep messages for ever");
  }
}
