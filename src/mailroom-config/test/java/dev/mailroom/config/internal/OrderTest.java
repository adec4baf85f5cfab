package dev.mailroom.config.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Reject;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.sqs.internal.SqsRecord;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which event wins, through the routes of a config file. */
class OrderTest {
  private static final long NOW = Instant.parse("2026-06-01T10:00:00Z").toEpochMilli();

  @TempDir Path folder;
  private final MemoryStore store = new MemoryStore();
  private int sent;

  @Test
  void ordersEventBridgeEventsOfOneSecondByTheirArrival() throws Exception {
    MessageIterator worker = worker("pipeline: [$replaceWith: $detail]");

    for (int id = 0; id < 40; id++) {
      for (String status : id % 2 == 0 ? List.of("placed", "paid") : List.of("paid", "placed")) {
        String event =
            "{'id': '%s%d', 'detail-type': 'd', 'source': 's', 'time': '2026-06-01T10:00:00Z', 'detail': {'_id': %2$d, 'is': '%1$s'}}"
                .formatted(status, id);
        worker.handle(message(event, status.equals("placed") ? 1100 : 1300));
      }
    }

    assertThat(winners()).hasSize(40).containsOnly("paid");
  }

  @Test
  void breaksATieByTheTimeOfSending() throws Exception {
    MessageIterator worker = worker("versionField: v");

    for (int id = 0; id < 40; id++) {
      for (int sentAt : id % 2 == 0 ? List.of(0, 2000) : List.of(2000, 0)) {
        worker.handle(message("{'_id': %d, 'v': 7, 'is': '%d'}".formatted(id, sentAt), sentAt));
      }
    }

    assertThat(winners()).hasSize(40).containsOnly("2000");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {"1 | 2 | 3", "'2020-01-01' | '2020-01-02' | '2020-01-03'", "'v8' | 'v9' | 'v10'"})
  void goesOnWhenAVersionFieldIsAddedAndRemoved(String first, String second, String third)
      throws Exception {
    String body = "{'_id': %d, 'v': %s, 'is': '%s'}";
    worker("").handle(message(body.formatted(1, first, "first"), 0));
    worker("").handle(message(body.formatted(2, third, "third"), 0));

    worker("versionField: v").handle(message(body.formatted(1, third, "third"), 1));
    worker("versionField: v").handle(message(body.formatted(1, second, "second"), 2));
    worker("versionField: v").handle(message(body.formatted(2, second, "second"), 2));
    assertThat(winners()).containsExactly("third", "third");

    worker("").handle(message(body.formatted(1, first, "again"), 3));
    assertThat(winners()).containsExactly("again", "third");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      '006712345A00C0FFAB' | '006712346011223344'
      '006712345011223344' | '006712345A00C0FFAB'
      '55AED6DCD9028100'   | '0055AED6DCD90281E5'
      'v9'                 | 'v10'
      'rev-99'             | 'rev-100'
      '9-ab'               | '10-cd'
      '9-abc'              | '10-cd'
      '1767225600000-9'    | '1767225600000-10'
      '999999999999999999999' | '1000000000000000000000'
      999999999            | 1000000001
      24000000             | 1700000000
      1767225600000000     | 1767225600000001
      """)
  void letsTheNewerVersionWinThoughItWasSentFirst(String older, String newer) throws Exception {
    MessageIterator worker = worker("versionField: v");
    String body = "{'_id': %d, 'v': %s, 'is': '%s'}";

    worker.handle(message(body.formatted(1, older, "old"), 1));
    worker.handle(message(body.formatted(1, newer, "new"), 0));
    worker.handle(message(body.formatted(2, newer, "new"), 0));
    worker.handle(message(body.formatted(2, older, "old"), 1));

    assertThat(winners()).containsExactly("new", "new");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      1767225600000000       | is a time in microseconds and the stored one is a time in milliseconds
      1767225700             | is a time in seconds and the stored one is a time in milliseconds
      1e400                  | is a number of 401 digits and the stored one is a time in milliseconds
      '1767225600000x'       | is an id of 14 characters and the stored one is a time in milliseconds
      '20261231193000'       | is a number of 14 digits and the stored one is a time in milliseconds
      253402300799000        | is a number of 15 digits and the stored one is a time in milliseconds
      7                      | is a number of 1 digit and the stored one is a time in milliseconds
      '9999-12-31T00:00:00Z' | over a day after the message was sent
      '2026-06-03T10:00:00Z' | over a day after the message was sent
      'f47ac10b-58cc-4372-a567-0e02b2c3d479' | no number, ISO 8601 time or sortable id
      """)
  void rejectsAnOddVersionAmidEpochMillisecondsAndGoesOn(String odd, String reason)
      throws Exception {
    MessageIterator worker = worker("versionField: v");
    worker.handle(message("{'_id': 1, 'v': 1767225600000, 'is': 'first'}", 0));

    assertThatThrownBy(() -> worker.handle(message("{'_id': 1, 'v': " + odd + ", 'is': 'odd'}", 1)))
        .isInstanceOf(Reject.class)
        .hasMessageContaining(reason);
    worker.handle(message("{'_id': 1, 'v': 1767225600001, 'is': 'next'}", 2));

    assertThat(winners()).containsExactly("next");
  }

  @Test
  void keepsTwoRoutesOfOneDocumentApartWhenEachGainsAVersionField() throws Exception {
    worker("").handle(message("{'_id': 1, 'seq': 3, 'is': 'three'}", 0));
    worker("").handle(message("{'_id': 1, 'rev': 900}", 1));

    worker("versionField: rev").handle(message("{'_id': 1, 'rev': 901}", 2));
    worker("versionField: seq").handle(message("{'_id': 1, 'seq': 2, 'is': 'two'}", 3));
    assertThat(winners()).containsExactly("three");

    worker("versionField: seq").handle(message("{'_id': 1, 'seq': 4, 'is': 'four'}", 4));
    assertThat(winners()).containsExactly("four");
  }

  @ParameterizedTest
  @CsvSource({
    "1767225600, 4102444800",
    "1767225600000000000, 9223372036854775807",
    "7, 1767225600"
  })
  void rejectsAFutureTimeInAnyUnit(String usual, String odd) throws Exception {
    MessageIterator worker = worker("versionField: v");
    worker.handle(message("{'_id': 1, 'v': " + usual + "}", 0));

    assertThatThrownBy(() -> worker.handle(message("{'_id': 1, 'v': " + odd + "}", 1)))
        .hasMessageContaining("no order");
  }

  @Test
  void givesOneResultForEveryOrderInWhichTwoFifoGroupsCanArrive() throws Exception {
    MessageIterator worker = worker("");
    Map<Character, Integer> sentAt = Map.of('A', 1000, 'B', 500, 'C', 700);

    for (String order : List.of("ABC", "ACB", "CAB", "BAC")) {
      for (int i = 0; i < order.length(); i++) {
        char name = order.charAt(i);
        worker.handle(
            message("{'_id': '%s', 'is': '%s'}".formatted(order, name), sentAt.get(name))
                .toBuilder()
                .position(
                    new Message.Position(
                        name == 'C' ? "h" : "g", BigInteger.valueOf(name == 'B' ? 2 : 1)))
                .build());
      }
    }

    assertThat(winners()).containsExactly("B", "B", "B", "B");
  }

  @Test
  void letsOverridesReplaceAWrongVersionAndKeepTheirOwnOrder() throws Exception {
    MessageIterator worker = worker("versionField: v");
    worker.handle(message("{'_id': 1, 'v': 999999, 'is': 'wrong'}", 0));

    for (int version : List.of(7, 6)) {
      worker.handle(
          message("{'_id': 1, 'v': %d, 'is': '%1$d'}".formatted(version), 10 - version).toBuilder()
              .attributes(Map.of("mailroom.override", "true"))
              .build());
    }
    assertThat(winners()).containsExactly("7");

    worker.handle(message("{'_id': 1, 'v': 8, 'is': '8'}", 20));
    assertThat(winners()).containsExactly("8");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{'_id': 1}", "{'id': ' '}", "{'id': '\u00a0'}", "{'id': null}"})
  void rejectsAMessageWithoutAUsableId(String body) throws Exception {
    assertThatThrownBy(() -> worker("idField: id", "").handle(message(body, 0)))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("no value at idField \"id\"");
  }

  @Test
  void takesTheFirstIdOfAList() throws Exception {
    MessageIterator worker = worker("idField: [id, meta.id, $messageId]", "");

    for (String body :
        List.of(
            "{'id': 'a', 'is': '1'}",
            "{'meta': {'id': 'a'}, 'is': '2'}",
            "{'is': '3'}",
            "{'is': '4'}")) {
      worker.handle(message(body, 0));
    }

    assertThat(winners()).containsExactly("1", "3", "4");
  }

  @Test
  void ignoresOnlyAQueuesMessagesThatHaveAType() throws Exception {
    MessageIterator worker = worker("unmatched: ignore", "eventType: a");

    worker.handle(message("{'eventType': 'b'}", 0));

    assertThatThrownBy(() -> worker.handle(message("{'type': 'a'}", 0)))
        .hasMessageContaining("eventTypeField \"eventType\" is missing");
  }

  private MessageIterator worker(String routeKeys) throws IOException {
    return worker("", routeKeys);
  }

  private MessageIterator worker(String workerKeys, String routeKeys) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("mailroom.yaml"),
            """
        store: {dynamodb: unused}
        topics: {in: {sqs: in}}
        workers:
          w:
            from: in
            %s
            routes:
              - target: t
                %s
        """
                .formatted(workerKeys, routeKeys));
    return Wiring.of(Config.read(file, Map.of())).useStore(store).offline().iterator("w");
  }

  private Message message(String body, long millisAfterNow) {
    return new SqsRecord(
            "m" + ++sent,
            body.replace('\'', '"'),
            Map.of(),
            Map.of(),
            Map.of("SentTimestamp", "" + (NOW + millisAfterNow)))
        .toMessage("in", false);
  }

  private List<String> winners() {
    return store.documents("t").stream()
        .map(document -> document.getString("is").getValue())
        .toList();
  }
}
