package dev.mailroom.mongodb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.mongodb.MongoException;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.store.spi.InvalidPipeline;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.TestMongo;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One route on each version of MongoDB that {@code scripts/test -Dfull} installs. */
@EnabledIfSystemProperty(
    named = "full",
    matches = "true",
    disabledReason = "needs scripts/test -Dfull")
class OtherVersionsIT {
  private static final List<String> EXPRESSIONS =
      List.of(
          "{$dateToString: {date: {$toDate: '$at'}, timezone: 'Europe/Warsaw'}}",
          "{$getField: {field: '$name', input: '$object'}}",
          "{$toString: '$object'}",
          "{$convert: {input: '$object', to: 'string', onError: 'none'}}",
          "{$mod: [4, '$two']}");

  @BeforeAll
  static void needNativeServers() {
    assumeFalse(Processes.useDocker(), "this test needs native servers");
  }

  @Test
  void refusesAServerOlderThan6() {
    try (TestMongo mongo = TestMongo.ofVersion("5.0")) {
      assertThatThrownBy(() -> MongoStore.connect(mongo.uri("db")))
          .isInstanceOf(Outage.class)
          .hasMessageContaining("older than 6.0");
      CollectionTransport inbox =
          CollectionTransport.of(
              CollectionConfig.forCollection(MongoConnection.of(mongo.client(), "db"), "inbox")
                  .build());
      assertThatThrownBy(() -> inbox.verifyReading("w")).hasMessageContaining("older than 6.0");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"6.0", "7.0", "8.3"})
  void givesEveryMessageOfARouteTheServersAnswer(String version) {
    try (TestMongo mongo = TestMongo.ofVersion(version);
        MongoStore store = MongoStore.connect(mongo.uri("db"))) {
      BsonDocument event =
          BsonDocument.parse("{at: '2026-03-01T00:00:00Z', name: 'a', object: {a: 1}, two: 2.0}");
      for (String expression : EXPRESSIONS) {
        List<BsonDocument> stages =
            List.of(BsonDocument.parse("{$project: {result: " + expression + "}}"));

        assertThat(outcome(() -> Plan.of(stages).open(Optional.of(store.pipelines())).run(event)))
            .as(expression)
            .isEqualTo(outcome(() -> store.pipelines().prepare(stages).run(event)));
      }
    }
  }

  private static Object outcome(Supplier<List<BsonDocument>> run) {
    try {
      return run.get();
    } catch (InvalidPipeline e) {
      return "refused at the start";
    } catch (Reject | MongoException e) {
      return "failed";
    }
  }
}
