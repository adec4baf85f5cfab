package dev.mailroom.config.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.config.ConfigException;
import dev.mailroom.memory.MemoryStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest {
  private static final String VALID =
      """
      store:
        mongodb: ${URI}
      topics:
        events:
          sqs: ${QUEUE:-events}
      workers:
        shifts:
          from: events
          routes:
            - target: shifts
              docIdField: id
              pipeline:
                - $project: {id: 1, country: no}
      """;

  @TempDir Path folder;
  private final Map<String, String> variables =
      new HashMap<>(Map.of("URI", "mongodb://127.0.0.1/rota"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      docIdField: id   | docIdFeild: id      | 11: unknown key "docIdFeild"; did you mean "docIdField"?
      docIdField: id   | docIdField: $id     | 11: docIdField must be field names joined by dots
      docIdField: id   | docIdField:         | 11: docIdField has no value
      docIdField: id   | target: again       | 11: the key "target" appears twice
      docIdField: id   | docIdField: [a      | 12: not valid YAML
      target: shifts   | eventType: a        | 10: a route needs "target", "publish" or both
      target: shifts   | target: failed      | 10: "failed" holds failed messages
      target: shifts   | target: a$b         | 10: a target cannot be named "a$b"
      target: shifts   | publish: event      | 10: unknown topic "event"; did you mean "events"?
      sqs: ${QUEUE:-events} | sns: events    | 5: "events" is not an SNS topic's ARN
      sqs: ${QUEUE:-events} | collection: shifts | 8: the worker "shifts" writes to "shifts"
      ${URI}           | ${URI}~  dynamodb: t                | 1: store has values for mongodb and dynamodb
      ${URI}           | ${NONE:-}~  dynamodb: ${NONE:-}     | 1: store has no value for mongodb or dynamodb
      ${URI}           | ${URI}~targets: {}                  | 3: targets belongs under store
      mongodb: ${URI}  | mongodbSecret: mongodb://u:secret@h | 2: mongodbSecret takes the name or ARN
      docIdField: id   | docIdField: [a, a.b] | 11: the fields of a compound docIdField cannot be _id, or overlap
      target: shifts   | publish: events~        delete: true | 11: delete needs a target
      from: events     | from: event         | 8: unknown topic "event"; did you mean "events"?
      from: events     | from: events~    concurrency: 0      | 9: concurrency must be 1 or more
      from: events     | from: events~    batchTimeout: 30    | 9: batchTimeout must be a whole number with a unit
      from: events     | from: events~    unmatched: drop     | 9: unmatched must be fail or ignore
      ${QUEUE:-events} | q~    waitTime: 21s | 6: waitTime must be whole seconds from 0 to 20
      ${QUEUE:-events} | ${QUEUE}            | 5: the variable QUEUE is not set
      mongodb: ${URI}  | mongodb:\u00A0x      | 2: a no-break space stands where YAML needs a plain one
      ${URI}           | ${URI}~  batchSize: 0               | 3: batchSize must be from 1
      mongodb: ${URI}  | dynamodb: t~  timeout: 30           | 3: timeout must be a whole number with a unit
      ${URI}           | mongodb://u:secret@127.0.0.1        | 2: the MongoDB URI names no database
      ${URI}           | mongodb://u:secret@@127.0.0.1/db    | 2: the MongoDB URI is not valid
      ${URI}           | "mongodb://u:secret@127.0.0.1/db" x | 2: not valid YAML
      $project:        | $projct:            | 13: unknown stage "$projct"; did you mean "$project"?
      $project:        | $merge:             | 13: $merge would write outside the transaction
      country: no      | country: 0          | 13: $project cannot both keep and remove fields, as at "country"
      country: no      | id.x: 1             | 13: the path "id.x" overlaps another
      country: no      | country:1           | 13: country:1 has no value
      country: no      | at: new Date()      | 13: YAML has no dates, patterns or typed numbers in the shell's form
      country: no      | site: /^North/i     | 13: YAML has no dates, patterns or typed numbers in the shell's form
      country: no      | zip: 01234          | 13: 01234 is not a plain decimal number
      {id: 1, country: no} | &a {id: *a}     | 13: a pipeline, a test or a config has at most 100 levels
      """)
  void namesTheFileTheLineAndTheFix(String right, String wrong, String error) {
    assertThatThrownBy(() -> read(VALID.replace(right, wrong.replace('~', '\n'))).check())
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("mailroom.yaml:" + error)
        .hasMessageNotContaining(":secret");
  }

  @Test
  void mentionsTheClassPathOnlyForAKeyThatResemblesNoKnownOne() {
    assertThatThrownBy(() -> read(VALID.replace("sqs:", "visibilityTime:")))
        .hasMessageEndingWith("did you mean \"visibilityTimeout\"?");
    assertThatThrownBy(() -> read(VALID.replace("sqs:", "ses:")))
        .hasMessageEndingWith("needs its artifact on the class path");
    assertThatThrownBy(() -> read(VALID.replace("sqs:", "kafka:")))
        .hasMessageEndingWith("needs its artifact on the class path");
  }

  @Test
  void saysWhyAnSnsTopicWithoutQueuesCannotBeRead() throws IOException {
    Config config =
        read(
            VALID.replace(
                "topics:", "topics:\n  news: {sns: 'arn:aws:sns:eu-west-1:000000000000:news'}"));
    try (Wiring wiring = Wiring.of(config)) {
      assertThatThrownBy(() -> wiring.transport("news").source("news", "any"))
          .isInstanceOf(ConfigException.class)
          .hasMessageContaining("add sqs to \"news\"");
    }
  }

  @Test
  void refusesTwoWorkersOnOneQueue() {
    assertThatThrownBy(() -> read(VALID + "  audit: {from: events, routes: [{target: log}]}\n"))
        .hasMessageContaining(
            ":14: the channels \"shifts\" of \"events\" and \"audit\" of \"events\" read one queue");
  }

  @Test
  void readsAFileWithAByteOrderMarkAndCrLf() throws Exception {
    assertThat(resultOf("\uFEFF" + VALID.replace("\n", "\r\n")))
        .isEqualTo(BsonDocument.parse("{id: 7, country: 'no'}"));
  }

  @Test
  void keepsAVariableAsText() throws Exception {
    variables.put("SITE", "1, admin: true} # $1 ${URI}");

    assertThat(
            resultOf(
                VALID.replace("country: no", "site: \"${SITE}\", raw: {$literal: \"$${SITE}\"}")))
        .isEqualTo(
            BsonDocument.parse("{id: 7, site: '1, admin: true} # $1 ${URI}', raw: '${SITE}'}"));
  }

  @Test
  void readsAPipelineFromAJsonFileBesideTheConfig() throws Exception {
    Files.writeString(
        Files.createDirectory(folder.resolve("pipes")).resolve("p.json"),
        "\uFEFF[\r\n\t{\r\n\t\t\"$set\":{\"n\":[5000000000,1.5,true,null,\"\\ud83d\\ude42\\/\"]}\r\n\t}\r\n]");

    assertThat(resultOf(VALID.replaceAll("(?s)pipeline:.*", "pipeline: pipes/p.json")))
        .isEqualTo(BsonDocument.parse("{id: 7, n: [5000000000, 1.5, true, null, '🙂/']}"));
  }

  @Test
  void saysWhichPipelinesNeedMongoDbAndRefusesThemWithoutIt() throws Exception {
    Config config = read(VALID.replace("country: no", "country: {$sqrt: $country}"));

    assertThat(config.describe())
        .contains("  every message -> shifts by id, pipeline in MongoDB ($sqrt)");
    assertThatThrownBy(() -> Wiring.of(config).useStore(new MemoryStore()).iterator("shifts"))
        .hasMessageContaining(":10: the pipeline uses $sqrt, which needs a MongoDB store");
  }

  @Test
  void refusesAPipelineThatNeedsMongoDbWithADynamoDbStore() {
    assertThatThrownBy(
            () ->
                read(VALID
                        .replace("mongodb: ${URI}", "dynamodb: t")
                        .replace("country: no", "c: {$sqrt: $c}"))
                    .check())
        .hasMessageContaining("uses $sqrt, which needs a MongoDB store");
  }

  @Test
  void takesATargetsKeyAsTheDefaultDocIdField() throws Exception {
    String yaml =
        VALID
            .replace(
                "mongodb: ${URI}", "dynamodb: t\n  targets: {shifts: {table: Shifts, key: sku}}")
            .replace("docIdField: id", "eventType: a");

    assertThat(read(yaml).describe()).contains("  a -> shifts by sku, pipeline in the JVM");
  }

  @Test
  void makesNoPollerOnARealQueueWhileOffline() throws Exception {
    Wiring offline = Wiring.of(read(VALID)).useStore(new MemoryStore()).offline();

    assertThatThrownBy(() -> offline.topology())
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("MAILROOM_LOCAL");
  }

  private BsonDocument resultOf(String yaml) throws Exception {
    MemoryStore store = new MemoryStore();
    try (Wiring mailroom = Wiring.of(read(yaml)).useStore(store)) {
      mailroom.iterator("shifts").handle(Message.builder("events", "1", "{\"id\": 7}").build());
    }
    BsonDocument result = store.documents("shifts").get(0);
    result.remove("_id");
    return result;
  }

  private Config read(String yaml) throws IOException {
    return Config.read(Files.writeString(folder.resolve("mailroom.yaml"), yaml), variables);
  }

  @Test
  void refusesAValueOfMailroomLocalThatMayMeanTrue() {
    assertThat(Wiring.isLocal("TRUE")).isTrue();
    assertThat(Stream.of(null, "", "false")).noneMatch(Wiring::isLocal);
    assertThatThrownBy(() -> Wiring.isLocal("1"))
        .hasMessage("MAILROOM_LOCAL must be true or false, and not \"1\"");
  }
}
