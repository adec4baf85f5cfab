package dev.mailroom.spring;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.testing.TestMongo;
import java.util.List;
import org.bson.Document;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.mongodb.autoconfigure.DataMongoAutoConfiguration;
import org.springframework.boot.mongodb.autoconfigure.MongoAutoConfiguration;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.query.Criteria;
import org.springframework.data.mongodb.core.query.Query;
import org.springframework.data.mongodb.core.query.Update;

class MongoListenerIT extends BankFixture {
  @ImportAutoConfiguration({MongoAutoConfiguration.class, DataMongoAutoConfiguration.class})
  static class MongoAccounts implements Bank.Accounts {
    @Autowired MongoTemplate mongo;

    @Override
    public void add(String id, int amount) {
      mongo.upsert(
          Query.query(Criteria.where("_id").is(id)),
          new Update().inc("balance", amount),
          "account");
    }

    @Override
    public int balance(String id) {
      Document account = mongo.findById(id, Document.class, "account");
      return account == null ? 0 : account.getInteger("balance");
    }
  }

  @Override
  Class<?> prepare() {
    MongoDatabase database = TestMongo.shared().emptyDatabase();
    database.createCollection("account");
    properties.put("mailroom.store", "mongodb");
    properties.put("spring.mongodb.uri", TestMongo.shared().uri(database.getName()));
    return MongoAccounts.class;
  }

  @Override
  void releaseLocks() {
    TestMongo.shared().admin(new Document("killAllSessions", List.of()));
  }
}
