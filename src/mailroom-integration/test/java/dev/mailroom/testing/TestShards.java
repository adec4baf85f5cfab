package dev.mailroom.testing;

import com.mongodb.client.MongoDatabase;
import java.util.stream.Stream;
import org.bson.Document;

/** A sharded cluster: a router, a config server and the shards "a" and "b", each one process. */
public final class TestShards implements AutoCloseable {
  public final TestMongo a = TestMongo.member("a", "--shardsvr");
  public final TestMongo b = TestMongo.member("b", "--shardsvr");
  private final TestMongo config = TestMongo.member("config", "--configsvr");
  public final TestMongo router = TestMongo.router("config/" + config.address());

  public TestShards() {
    router.admin(new Document("addShard", "a/" + a.address()).append("name", "a"));
    router.admin(new Document("addShard", "b/" + b.address()).append("name", "b"));
  }

  /** Its collections are on the shard "a" until they are sharded. */
  public MongoDatabase newDatabase() {
    MongoDatabase database = router.newDatabase();
    router.admin(new Document("enableSharding", database.getName()).append("primaryShard", "a"));
    return database;
  }

  /** Spreads a new collection over both shards. */
  public void shard(MongoDatabase database, String collection, String field) {
    router.admin(
        new Document("shardCollection", database.getName() + "." + collection)
            .append("key", new Document(field, "hashed")));
  }

  @Override
  public void close() {
    Stream.of(router, a, b, config).forEach(TestMongo::close);
  }
}
