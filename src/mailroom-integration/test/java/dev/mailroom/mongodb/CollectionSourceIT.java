package dev.mailroom.mongodb;

import static dev.mailroom.testing.Eventually.eventually;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.mailroom.Message;
import dev.mailroom.mongodb.internal.collection.CollectionSource;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.bson.JsonToBson;
import dev.mailroom.test.SourceConformance;
import dev.mailroom.testing.Profile;
import dev.mailroom.testing.TestMongo;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CollectionSourceIT implements SourceConformance {
  private final TestMongo mongo = TestMongo.shared();
  private final MongoDatabase database = mongo.newDatabase();
  private final MongoCollection<BsonDocument> inbox =
      database.getCollection("inbox", BsonDocument.class);
  private CollectionSource source;

  @AfterEach
  void close() {
    source.close();
  }

  @Override
  public Source open(Duration lease) {
    MongoConnection connection = MongoConnection.of(mongo.client(), database.getName());
    source =
        new CollectionSource(
            CollectionConfig.forCollection(connection, "inbox")
                .visibilityTimeout(lease)
                .build()
                .settings,
            "topic",
            "channel");
    source.receive(1);
    return source;
  }

  @Override
  public List<String> awkwardBodies() {
    return List.of(
        "{\"_id\":1,\"$date\":\"$$NOW\"}",
        "{\"_id\":2,\"a.b\":1234567890123456789}",
        "{\"_id\":\"żółć 🙂\"}");
  }

  @Override
  public void add(String... bodies) {
    long waiting = source.depth().waiting();
    inbox.insertMany(
        Stream.of(bodies)
            .map(
                body ->
                    body.startsWith("{")
                        ? JsonToBson.document(body)
                        : new BsonDocument("_id", new BsonString(body)))
            .toList());
    eventually(() -> assertThat(source.depth().waiting()).isEqualTo(waiting + bodies.length));
    // depth() counts entries that are not yet durable, which receive() leaves out. A later write
    // that the majority has confirmed shows that they are.
    database
        .getCollection("barrier")
        .withWriteConcern(WriteConcern.MAJORITY)
        .insertOne(new Document());
  }

  @Test
  void holdsANewVersionBackUntilTheOneThatRunsIsSettled() {
    open(ofMinutes(1));
    add("a");
    Source.Delivery running = source.receive(1).get(0);
    inbox.updateOne(Filters.eq("a"), Updates.set("n", 2));
    add("b");
    assertThat(source.receive(5))
        .extracting(one -> one.message().body())
        .containsExactly("{\"_id\":\"b\"}");

    source.acknowledge(List.of(running.handle()));

    Message next = source.receive(5).get(0).message();
    assertThat(next.body()).isEqualTo("{\"_id\":\"a\",\"n\":2}");
    assertThat(next.id()).isNotEqualTo(running.message().id());
    assertThat(next.receiveCount()).isOne();
  }

  @Test
  void findsWorkWithoutPassingWhatIsDone() {
    open(ofMinutes(1));
    add(IntStream.range(0, 600).mapToObj(i -> "d" + i).toArray(String[]::new));
    source.acknowledge(source.receive(600).stream().map(Source.Delivery::handle).toList());

    long examined =
        Profile.examined(
            database,
            () -> {
              add("new");
              source.acknowledge(List.of(source.receive(10).get(0).handle()));
              eventually(() -> assertThat(source.isEmpty()).isTrue());
            });

    assertThat(examined).isLessThan(300);
  }
}
