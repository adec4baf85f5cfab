package dev.mailroom.bench;

import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Indexes;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.Updates;
import dev.mailroom.MessageIterator;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.mongodb.internal.MongoUri;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.store.Inbox;
import dev.mailroom.testing.Destination;
import dev.mailroom.worker.internal.Route;
import dev.mailroom.worker.internal.Routes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;

/** An inbox and an outbox on MongoDB: by Mailroom, or by hand. */
final class StoreWork implements AutoCloseable {
  private static final int BULK = 500;

  private record Waiting(List<String> bodies, CompletableFuture<Void> committed) {}

  private final MongoClient client;
  private final MongoDatabase database;
  private final ExecutorService committer = Executors.newFixedThreadPool(2);
  private final BlockingQueue<Waiting> waiting = new LinkedBlockingQueue<>();
  private int running;

  /** It indexes what Mailroom does, as marks must expire and records be found. */
  StoreWork(String uri) {
    client = MongoClients.create(uri);
    database =
        client.getDatabase(MongoUri.parse(uri).database()).withWriteConcern(WriteConcern.MAJORITY);
    database.createCollection("target");
    Stream.of("marks", "guards", "lanes")
        .forEach(name -> database.getCollection(name).createIndex(Indexes.ascending("expireAt")));
    database.getCollection("outbox").createIndex(Indexes.ascending("topic", "sequence", "lane"));
  }

  static MessageIterator routes(MongoStore store) {
    store.outbox().addTopic("out", new Destination());
    Plan plan = Plan.of(List.of(BsonDocument.parse("{$project: {_id: '$n', text: 1}}")));
    return Inbox.of(
        store,
        "bench",
        new Routes(
            "eventType",
            List.of(
                new Route(
                    null,
                    plan.open(Optional.empty()),
                    "target",
                    "out",
                    List.of("_id"),
                    null,
                    false)),
            Routes.Unmatched.FAIL));
  }

  /** As a listener would: a mark, an upsert and perhaps an outbox record, in one transaction. */
  void commit(String body, boolean publishes) {
    transact(
        session -> {
          Document event = Document.parse(body);
          database.getCollection("marks").insertOne(session, expiring());
          database
              .getCollection("target")
              .updateOne(
                  session,
                  Filters.eq(event.get("n")),
                  Updates.set("text", event.get("text")),
                  new UpdateOptions().upsert(true));
          if (publishes) {
            database.getCollection("outbox").insertOne(session, record(body));
          }
        });
  }

  /** Mailroom's five writes for each, and none of its reads, in transactions that callers share. */
  void commitInBulk(List<String> bodies) {
    Waiting own = new Waiting(bodies, new CompletableFuture<>());
    waiting.add(own);
    committer.execute(this::commitWhatWaits);
    own.committed.join();
  }

  private void commitWhatWaits() {
    for (List<Waiting> batch = next(0); !batch.isEmpty(); batch = next(1)) {
      commitTogether(batch);
    }
  }

  /** As in Mailroom, a full batch starts beside the running one. */
  private synchronized List<Waiting> next(int ended) {
    running -= ended;
    List<Waiting> batch = new ArrayList<>();
    if ((running == 0 || waiting.size() >= BULK / 10) && waiting.drainTo(batch, BULK / 10) > 0) {
      running++;
    }
    return batch;
  }

  private void commitTogether(List<Waiting> batch) {
    List<String> all = batch.stream().flatMap(one -> one.bodies.stream()).toList();
    transact(
        session -> {
          database
              .getCollection("target")
              .insertMany(
                  session,
                  all.stream()
                      .map(Document::parse)
                      .map(event -> event.append("_id", event.remove("n")))
                      .toList());
          Stream.of("marks", "guards", "lanes")
              .forEach(
                  name ->
                      database
                          .getCollection(name)
                          .insertMany(session, all.stream().map(body -> expiring()).toList()));
          database
              .getCollection("outbox")
              .insertMany(session, all.stream().map(StoreWork::record).toList());
        });
    batch.forEach(one -> one.committed.complete(null));
  }

  private void transact(Consumer<ClientSession> writes) {
    try (ClientSession session = client.startSession()) {
      session.withTransaction(
          () -> {
            writes.accept(session);
            return true;
          });
    }
  }

  static Document expiring() {
    return new Document("_id", UUID.randomUUID().toString())
        .append("expireAt", Instant.now().plus(Duration.ofDays(30)));
  }

  private static Document record(String body) {
    String lane = UUID.randomUUID().toString();
    return new Document("_id", lane)
        .append("topic", "out")
        .append("sequence", System.nanoTime())
        .append("lane", lane)
        .append("body", body);
  }

  @Override
  public void close() {
    committer.shutdown();
    client.close();
  }
}
