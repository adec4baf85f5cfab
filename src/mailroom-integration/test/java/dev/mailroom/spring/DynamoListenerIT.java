package dev.mailroom.spring;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Reject;
import dev.mailroom.dynamodb.DynamoTransaction;
import dev.mailroom.store.Store;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestQueue;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;

class DynamoListenerIT {
  static class Visits {
    @Autowired MailroomPublisher outbox;

    @Value("${table}")
    String table;

    @MailroomListener(value = "${visits}", idField = "id")
    void on(Map<String, String> visit, DynamoTransaction tx) {
      Map<String, AttributeValue> item =
          Map.of("pk", AttributeValue.fromS("visit"), "sk", AttributeValue.fromS(visit.get("id")));
      tx.add(TransactWriteItem.builder().put(put -> put.tableName(table).item(item)).build());
      outbox.publish("seen", visit.get("id"));
      if (visit.containsKey("bad")) {
        throw new Reject("it is bad");
      }
    }
  }

  static class Clients {
    @Bean(destroyMethod = "")
    DynamoDbClient dynamoDb() {
      return TestAws.DYNAMODB;
    }
  }

  @Test
  void commitsTheListenersActionsAndPublishesOnceOrNotAtAll() {
    TestQueue visits = TestQueue.standard();
    TestQueue seen = TestQueue.standard();
    String table = TestAws.newTableWithSortKey("pk", "sk");
    visits.send("{\"id\": \"a\"}", "{\"id\": \"a\"}", "{\"id\": \"b\", \"bad\": \"yes\"}");
    Map<String, Object> properties =
        Map.of(
            "mailroom.store",
            "dynamodb",
            "mailroom.dynamodb.table",
            TestAws.newTable(),
            "mailroom.topics.seen.queue",
            seen.url(),
            "mailroom.listener.concurrency",
            1,
            "visits",
            visits.name(),
            "table",
            table);

    try (var application = TestApplication.start(properties, Visits.class, Clients.class)) {
      eventually(() -> assertThat(visits.size()).isZero());
      eventually(() -> assertThat(application.getBean(Store.class).outbox().isEmpty()).isTrue());
    }

    assertThat(seen.takeBodies()).containsExactly("\"a\"");
    assertThat(TestAws.DYNAMODB.scan(scan -> scan.tableName(table)).items())
        .singleElement()
        .returns("a", item -> item.get("sk").s());
  }
}
