package dev.mailroom.worker.internal;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.pipeline.internal.Plan;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.testing.Destination;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RoutesTest {
  private final MemoryStore store = new MemoryStore();
  private int sent;

  @Test
  void appliesEveryRouteThatMatchesAndGivesABodyTheMessagesId() throws Exception {
    Routes routes =
        routes(
            route("opened", "shifts", "shift", null, "{$unset: 'eventType'}"),
            route(null, "log", "_id", null, "{$project: {eventType: 1}}"));

    handle(routes, "{'eventType': 'opened', 'shift': 7}", "{'eventType': 'other', '_id': 'mine'}");

    assertThat(store.documents("shifts"))
        .singleElement()
        .satisfies(
            shift -> {
              assertThat(shift).containsOnlyKeys("_id", "shift");
              assertThat(shift.isObjectId("_id")).isTrue();
            });
    assertThat(store.documents("log"))
        .containsExactly(
            json("{_id: 'm1', eventType: 'opened'}"), json("{_id: 'mine', eventType: 'other'}"));
  }

  @Test
  void marksAMessageWhosePipelineGivesNothing() throws Exception {
    handle(routes(route(null, "t", "_id", null, "{$match: {keep: true}}")), "{'keep': false}");

    assertThat(store.documents("t")).isEmpty();
    assertThat(store.isMarked(new Mark("w", "t", "m1"))).isTrue();
  }

  @Test
  void ignoresAnUnmatchedMessageOnlyWhenToldTo() throws Exception {
    List<Route> opened = List.of(route("opened", "t", "_id", null));

    handle(new Routes("eventType", opened, Routes.Unmatched.IGNORE), "{'eventType': 'closed'}");

    assertRejects(
        new Routes("eventType", opened, Routes.Unmatched.FAIL),
        "{'eventType': 'closed'}",
        "no route for the event type \"closed\"");
    assertRejects(
        new Routes("eventType", opened, Routes.Unmatched.FAIL),
        "{'eventType': 'a@b.example'}",
        "no route for its event type");
    assertRejects(
        new Routes("event.string", opened, Routes.Unmatched.FAIL),
        "{}",
        "no route: eventTypeField \"event.string\" is missing");
    assertThat(store.documents("t")).isEmpty();
  }

  @Test
  void rejectsAResultWithoutAnIdOrAVersion() {
    Routes routes = routes(route(null, "t", "shift", "at"));

    assertRejects(routes, "{'at': 1}", "there is no value for docIdField \"shift\"");
    assertRejects(
        routes,
        "{'shift': 1, 'at': {'long': 1}}",
        "the route's result has no number, ISO 8601 time or sortable id for versionField \"at\"");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "null",
        "n/a",
        "2026-02-30T09:00:00Z",
        "20260230T090000Z",
        "2026-3-1",
        "01-Mar-2026",
        "03/01/2026",
        "1.2.10",
        "Wed, 04 Mar 2026 09:00:00 GMT"
      })
  void rejectsAVersionWhoseTextHasNoOrder(String version) {
    assertRejects(
        routes(route(null, "t", "shift", "at")),
        "{'shift': 1, 'at': '" + version + "'}",
        "the route's result has no number, ISO 8601 time or sortable id for versionField \"at\"");
  }

  @Test
  void rejectsTwoResultsWithOneId() {
    Route twice =
        new Route(
            null,
            event -> List.of(json("{n: 7}"), json("{n: 7.0}")),
            "t",
            null,
            List.of("n"),
            null,
            false);

    assertRejects(routes(twice), "{}", "two results have the same \"n\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      9                            | 10.5
      9007199254740992             | 9007199254740993
      '9'                          | '10'
      '0.30000000000000004'        | '2'
      '2026-03-01 09:00:00 UTC'    | '2026-03-05T09:00:00Z'
      '019b76da-a800-7000-8000-000000000000' | '019b76da-a801-7000-8000-000000000000'
      '0999'                       | '1000'
      '2026-01-01T10:00+01:00[Europe/Paris]' | '2026-01-01T09:30:00Z'
      '2026-01-01T10:00:00Z'       | '2026-01-01T10:00:00.000001Z'
      '2026-01-01T12:00:00+0300'   | '2026-01-01 10:00:00'
      '20260301T090000Z'           | '2026-03-01T09:00:01Z'
      '20260301T1000+0200'         | '20260301T080000.5Z'
      '2026-01-01'                 | 1767225600001
      '01HZZZZZZZZZZZZZZZZZZZZZZZ' | '01J00000000000000000000000'
      """)
  void ordersVersionsByWhatTheyMeanInEitherOrderOfArrival(String older, String newer)
      throws Exception {
    handle(
        routes(route(null, "t", "_id", "at")),
        "{'_id': 1, 'at': " + older + ", 'is': 'old'}",
        "{'_id': 1, 'at': " + newer + ", 'is': 'new'}",
        "{'_id': 2, 'at': " + newer + ", 'is': 'new'}",
        "{'_id': 2, 'at': " + older + ", 'is': 'old'}");

    assertThat(store.documents("t"))
        .extracting(document -> document.getString("is").getValue())
        .containsExactly("new", "new");
  }

  @Test
  void takesAnExistingDocumentAtItsOwnVersionOrElseAsTheOldest() throws Exception {
    store.put("t", json("{_id: 1, at: 5, is: 'existing'}"));
    store.put("t", json("{_id: 2, at: 5, is: 'existing'}"));
    store.put("t", json("{_id: 3, is: 'existing'}"));

    handle(
        routes(route(null, "t", "_id", "at")),
        "{'_id': 1, 'at': 3, 'is': 'late', 'extra': 3}",
        "{'_id': 1, 'at': 4, 'is': 'late', 'extra': 4}",
        "{'_id': 2, 'at': 5, 'is': 'tie'}",
        "{'_id': 3, 'at': -9, 'is': 'event'}");

    assertThat(store.documents("t"))
        .containsExactly(
            json("{_id: 1, at: 5, is: 'existing', extra: 4}"),
            json("{_id: 2, at: 5, is: 'tie'}"),
            json("{_id: 3, at: -9, is: 'event'}"));
  }

  @Test
  void publishesEachResultUnderItsDocIdFieldWithItsVersion() throws Exception {
    Destination out = new Destination();
    store.outbox().addTopic("out", out);

    handle(
        routes(new Route(null, List::of, null, "out", List.of("shift"), "at", false)),
        "{'shift': 7.0, 'at': 5, 'pay': '$5', 'n': 9999999999999999999}");
    store.outbox().sweep(ofSeconds(2));

    assertThat(out.messages())
        .singleElement()
        .satisfies(
            message -> {
              assertThat(message.key()).isEqualTo("7");
              assertThat(message.body())
                  .isEqualTo("{\"shift\":7.0,\"at\":5,\"pay\":\"$5\",\"n\":9999999999999999999}");
              assertThat(message.attributes().get("mailroom.version")).startsWith("{\"value\":5,");
            });
  }

  @Test
  void deletesADocumentForGoodUnlessANewerEventMakesItAgain() throws Exception {
    store.put("t", json("{_id: 3, at: 9}"));
    Routes routes =
        routes(
            route("set", "t", "_id", "at", "{$unset: 'eventType'}"),
            new Route("gone", List::of, "t", null, List.of("_id"), "at", true));

    handle(
        routes,
        "{'eventType': 'gone', '_id': 1, 'at': 5}",
        "{'eventType': 'set', '_id': 1, 'at': 4}",
        "{'eventType': 'set', '_id': 2, 'at': 1, 'old': 1}",
        "{'eventType': 'gone', '_id': 2, 'at': 2}",
        "{'eventType': 'set', '_id': 2, 'at': 3}",
        "{'eventType': 'gone', '_id': 3, 'at': 8}");

    assertThat(store.documents("t"))
        .containsExactly(json("{_id: 3, at: 9}"), json("{_id: 2, at: 3}"));
  }

  @Test
  void identifiesAndKeysAResultByACompoundDocIdField() throws Exception {
    Destination out = new Destination();
    store.outbox().addTopic("out", out);
    Routes routes =
        routes(new Route(null, List::of, "t", "out", List.of("site", "day"), null, false));

    handle(
        routes,
        "{'site': 'a', 'day': 1}",
        "{'site': 'a', 'day': 2}",
        "{'day': 1.0, 'site': 'a', 'n': 1}");
    store.outbox().sweep(ofSeconds(2));

    assertThat(store.documents("t")).hasSize(2);
    assertThat(out.bodiesOf("[\"a\",1]")).hasSize(2);
    assertRejects(
        routes,
        "{'site': 'a'}",
        "a value is missing for one of the fields of docIdField \"site,day\"");
  }

  @Test
  void followsPathsIntoArrays() throws Exception {
    Routes s3 =
        new Routes(
            "Records.0.eventName",
            List.of(route("Put", "t", "Records.0.key", "Records.0.sequencer")),
            Routes.Unmatched.FAIL);
    Inbox inbox = Inbox.of(store, "w", s3).withIdField("Records.1.id");
    String body =
        "{'Records': [{'eventName': 'Put', 'key': 'k', 'sequencer': %d}, {'id': '%s'}]}"
            .replace('\'', '"');

    for (String event :
        List.of(
            String.format(body, 2, "a"),
            String.format(body, 1, "b"),
            String.format(body, 3, "a"))) {
      inbox.handle(Message.builder("t", "m" + ++sent, event).build());
    }

    assertThat(store.documents("t"))
        .singleElement()
        .extracting(one -> one.get("Records"))
        .isEqualTo(json(String.format(body, 2, "a")).get("Records"));
    assertRejects(
        s3, "{'Records': []}", "no route: eventTypeField \"Records.0.eventName\" is missing");
  }

  @Test
  void runsTheRouteOfEachNameInAnArrayOfTypes() throws Exception {
    Routes routes =
        routes(
            route("urn:a", "a", "_id", null),
            route("urn:b", "b", "_id", null),
            route("urn:c", "c", "_id", null));

    handle(routes, "{'eventType': ['urn:b', 'urn:other', 'urn:a', 'urn:a']}");

    assertThat(Stream.of("a", "b", "c").map(name -> store.documents(name).size()))
        .containsExactly(1, 1, 0);
    assertRejects(
        routes, "{'eventType': ['urn:other']}", "no route for the event type \"urn:other\"");
  }

  @Test
  void givesWhatItPublishesToThePlainOutboxATime() throws Exception {
    store.outbox().addCollectionTopic("plain", "outbox").addCollectionTopic("audit", "audit");

    handle(
        routes(
            new Route(null, List::of, null, "plain", List.of("_id"), null, false),
            new Route(null, List::of, null, "audit", List.of("_id"), null, false)),
        "{}");

    assertThat(store.documents("outbox").get(0).isDateTime("createdAt")).isTrue();
    assertThat(store.documents("audit").get(0)).containsOnlyKeys("_id");
  }

  private void assertRejects(Routes routes, String body, String reason) {
    assertThatThrownBy(() -> handle(routes, body)).isInstanceOf(Reject.class).hasMessage(reason);
  }

  private void handle(Routes routes, String... bodies) throws Exception {
    for (String body : bodies) {
      Inbox.of(store, "w", routes)
          .handle(Message.builder("t", "m" + ++sent, body.replace('\'', '"')).build());
    }
  }

  private static Routes routes(Route... routes) {
    return new Routes("eventType", List.of(routes), Routes.Unmatched.FAIL);
  }

  private static Route route(
      String eventType, String target, String docIdField, String versionField, String... stages) {
    Plan plan = Plan.of(Stream.of(stages).map(RoutesTest::json).toList());
    return new Route(
        eventType,
        plan.open(Optional.empty()),
        target,
        null,
        List.of(docIdField),
        versionField,
        false);
  }

  private static BsonDocument json(String text) {
    return BsonDocument.parse(text);
  }
}
