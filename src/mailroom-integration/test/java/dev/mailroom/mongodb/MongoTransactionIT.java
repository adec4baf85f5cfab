package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.inTheEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import dev.mailroom.Outage;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.Remove;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.KilledTransactions;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.Threads;
import dev.mailroom.worker.Topology;
import dev.mailroom.worker.Worker;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MongoTransactionIT implements KilledTransactions<MongoTransaction> {
  private final TestMongo mongo = TestMongo.shared();
  private final MongoDatabase database = mongo.newDatabase();
  private final MongoStore store =
      MongoStore.of(mongo.client(), database.getName(), MongoOptions.DEFAULTS);
  private final AtomicInteger runs = new AtomicInteger();

  @Override
  public InboxStore store() {
    return store;
  }

  @Override
  public MongoStore transactionalStore() {
    return store;
  }

  @Override
  public void addOne(MongoTransaction tx, String name) {
    new Pushing().addOne(tx, name);
  }

  @Override
  public long count(String name) {
    return database.getCollection("counts").find(Filters.eq(name)).into(new ArrayList<>()).stream()
        .mapToLong(count -> count.getList("ones", Integer.class).size())
        .sum();
  }

  @Override
  public String storeYaml() {
    return "{mongodb: '" + mongo.uri(database.getName()) + "'}";
  }

  @Override
  public String workerYaml() {
    return "class: " + Pushing.class.getName();
  }

  @Override
  public int roundSize() {
    return 40;
  }

  @AfterEach
  void cleanUp() {
    mongo.admin(Document.parse("{configureFailPoint: 'failCommand', mode: 'off'}"));
    database.drop();
  }

  @Test
  void failsAnIteratorThatSwallowsAnErrorInsteadOfRunningItForEver() {
    database.getCollection("taken").insertOne(new Document("_id", 1));
    Inbox inbox =
        inboxWith(
            (message, tx) -> {
              runs.incrementAndGet();
              addOne(tx, "a");
              assertThatThrownBy(
                      () ->
                          tx.database()
                              .getCollection("taken")
                              .insertOne(tx.session(), new Document("_id", 1)))
                  .isInstanceOf(MongoException.class);
            });

    assertThatThrownBy(() -> inbox.handle(message("1", 0)))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("has caught an error of the driver");
    assertThat(runs).hasValue(3);
    assertThat(count("a")).isZero();
  }

  @Test
  void letsNoIteratorEndTheTransaction() throws Exception {
    inboxWith(
            (message, tx) -> {
              try (ClientSession session = tx.session()) {
                addOne(tx, "a");
                assertThatThrownBy(session::commitTransaction)
                    .hasMessageContaining("Mailroom ends");
                assertThatThrownBy(session::abortTransaction).hasMessageContaining("Mailroom ends");
                assertThatThrownBy(() -> session.withTransaction(() -> 1))
                    .hasMessageContaining("Mailroom ends");
              }
              assertThat(count("a")).isZero();
            })
        .handle(message("1", 0));

    assertThat(count("a")).isOne();
  }

  @Test
  void callsItAnOutageWhenTheUsersOwnCallFindsNoPrimary() {
    mongo.admin(
        Document.parse(
            "{configureFailPoint: 'failCommand', mode: {times: 1}, data: {failCommands: ['update'], errorCode: 10107}}"));
    Inbox inbox =
        inboxWith(
            (message, tx) -> {
              try {
                addOne(tx, "a");
              } catch (MongoException e) {
                throw new IllegalStateException("wrapped by a framework", e);
              }
            });

    assertThatThrownBy(() -> inbox.handle(message("1", 0))).isInstanceOf(Outage.class);
  }

  @Test
  void joinsManyTransactionsOfTheCallerOnOneKeyWithTheDriversRetry() {
    Destination out = new Destination();
    store.outbox().addTopic("out", out);

    Threads.run(
        6,
        i -> {
          try (ClientSession session = store.client().startSession()) {
            session.withTransaction(
                () -> {
                  if (i % 2 == 0) {
                    store.addToOutbox(session, "out", "k", i);
                  } else {
                    store.join(session, tx -> tx.publish("out", "k", i));
                  }
                  return true;
                });
          }
        });
    store.outbox().flush();

    assertThat(out.bodies()).containsExactlyInAnyOrder("0", "1", "2", "3", "4", "5");
  }

  @Test
  void removesASourceDocumentInTheSameTransaction() {
    database.getCollection("jobs").insertOne(new Document("_id", 1));
    CollectionConfig jobs =
        CollectionConfig.forCollection(store.connection(), "jobs").remove(Remove.ALL).build();

    try (CollectionTransport transport = CollectionTransport.of(jobs);
        Topology topology =
            Topology.builder(store)
                .topic("jobs", transport)
                .worker(Worker.of("w", inboxWith((message, tx) -> addOne(tx, "a"))).from("jobs"))
                .build()) {
      topology.start();
      inTheEnd(() -> assertThat(database.getCollection("jobs").countDocuments()).isZero());
    }

    assertThat(count("a")).isOne();
    assertThat(database.getCollection("mailroom_marks").countDocuments()).isOne();
  }
}
