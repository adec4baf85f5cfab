package dev.mailroom.lambda;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.amazonaws.services.lambda.runtime.events.DynamodbEvent;
import com.amazonaws.services.lambda.runtime.events.DynamodbEvent.DynamodbStreamRecord;
import com.amazonaws.services.lambda.runtime.events.StreamsEventResponse.BatchItemFailure;
import com.amazonaws.services.lambda.runtime.events.models.dynamodb.StreamRecord;
import com.amazonaws.services.lambda.runtime.serialization.events.LambdaEventSerializers;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.dynamodb.internal.DynamoOutbox;
import dev.mailroom.internal.Json;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.TestAws;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class OutboxHandlerIT {
  private final String table = TestAws.newTable();
  private final DynamoStore store = DynamoStore.of(TestAws.DYNAMODB, table, Map.of());
  private final Destination out = new Destination();
  private final OutboxHandler handler = new OutboxHandler(store.outbox().addTopic("out", out));

  @Test
  void reportsTheRecordThatFailsAndHoldsBackTheNextOfItsKey() throws IOException {
    List.of(1, 2, 3).forEach(n -> store.addToOutbox("out", "a", n));
    store.addToOutbox("out", "b", 4);
    String event = Events.stream(table);
    List<String> numbers =
        Json.mapper().readTree(event).findValues("dynamodb").stream()
            .filter(change -> change.at("/Keys/_pk/S").asText().startsWith(DynamoOutbox.PREFIX))
            .map(change -> change.path("SequenceNumber").asText())
            .toList();
    out.refuse(message -> message.body().equals("2"));

    assertThat(Events.reported(Events.invoke(handler, event, ofMinutes(1))))
        .containsExactly(numbers.get(1), numbers.get(2));
    assertThat(out.bodies()).containsExactlyInAnyOrder("1", "4");

    out.refuse(message -> false);
    assertThat(Events.reported(Events.invoke(handler, event, ofMinutes(1)))).isEmpty();
    assertThat(out.bodiesOf("a")).containsExactly("1", "2", "3");
  }

  @Test
  void keepsCommitOrderWhenTheStreamShowsOnlyTheLaterRecord() throws IOException {
    List.of(1, 2).forEach(n -> store.addToOutbox("out", "a", n));
    ObjectNode event = (ObjectNode) Json.mapper().readTree(Events.stream(table));
    List<JsonNode> inserts =
        event
            .path("Records")
            .valueStream()
            .filter(record -> record.toString().contains(DynamoOutbox.PREFIX))
            .toList();
    event.putArray("Records").add(inserts.get(1));

    Events.invoke(handler, event.toString(), ofMinutes(1));

    assertThat(out.bodies()).containsExactly("1", "2");
  }

  @Test
  void takesATypedEventAndReportsOnlyTheOutboxRecordThatIsUnsent() {
    store.addToOutbox("out", "a", 1);
    store.addToOutbox("out", "b", 2);
    DynamodbEvent event = typed(Events.stream(table));
    List<String> numbers =
        event.getRecords().stream()
            .map(DynamodbStreamRecord::getDynamodb)
            .filter(change -> change.getKeys().get("_pk").getS().startsWith(DynamoOutbox.PREFIX))
            .map(StreamRecord::getSequenceNumber)
            .toList();
    out.refuse(message -> message.body().equals("2"));

    assertThat(handler.handleRequest(event, null).getBatchItemFailures())
        .extracting(BatchItemFailure::getItemIdentifier)
        .containsExactly(numbers.get(1));
    assertThat(out.bodies()).containsExactly("1");
  }

  @Test
  void ignoresAChangeThatIsNoInsertOrHasNoKeys() {
    store.addToOutbox("out", "a", 1);
    DynamodbEvent removals = typed(Events.stream(table).replace("INSERT", "REMOVE"));
    DynamodbEvent keyless = typed(Events.stream(table));
    keyless.getRecords().forEach(record -> record.getDynamodb().setKeys(null));

    assertThat(handler.handleRequest(removals, null).getBatchItemFailures()).isEmpty();
    assertThat(handler.handleRequest(keyless, null).getBatchItemFailures()).isEmpty();
    assertThat(out.bodies()).isEmpty();
  }

  @Test
  void answersInTimeAndReportsTheRecordWhenADestinationHangs() throws IOException {
    CompletableFuture<Boolean> hang = new CompletableFuture<>();
    out.refuse(message -> hang.join());
    store.addToOutbox("out", "a", 1);

    assertThat(Events.reported(Events.invoke(handler, Events.stream(table), ofSeconds(3))))
        .hasSize(1);
    hang.complete(true);
  }

  /** Reads an event as Lambda's runtime does for a typed handler. */
  private static DynamodbEvent typed(String event) {
    return LambdaEventSerializers.serializerFor(
            DynamodbEvent.class, DynamodbEvent.class.getClassLoader())
        .fromJson(event);
  }
}
