package dev.mailroom.config.internal.files;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.config.ConfigException;
import dev.mailroom.pipeline.internal.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineReaderTest {
  private static final BsonDocument EVENT =
      BsonDocument.parse("{имя: 'Żó', at: ISODate('2026-06-01T00:00:00Z')}");

  @TempDir Path folder;

  @Test
  void readsOnePipelineFromEachFormAsPeopleSaveIt() throws IOException {
    Map<String, String> files =
        Map.of(
            "p.json",
                """
            [{"$match": {"имя": {"$regex": ".+"}, "at": {"$gt": {"$date": "2026-01-01T00:00:00Z"}}}},
            \t{"$project": {"name": "$имя", "n": {"$literal": {"$numberLong": "5"}}, "s": "it's \\u0061"}}]""",
            "p.js",
                """
            // pasted from Compass
            [
              { $match: { имя: /.+/, at: { $gt: new Date("2026-01-01") } } }, /* two
              lines */
              {
                $project: {\u00A0name: '$имя', n: {$literal: NumberLong(5)}, 's': 'it\\'s a', },
              },
            ];
            """,
            "p.yml",
                """
            - $match: {имя: {$regex: .+}, at: {$gt: {$date: "2026-01-01T01:00:00+0100"}}}

            - $project:
                name: $имя # a comment
                n: {$literal: {$numberLong: 5}}
                s: it's a
            """);

    for (Map.Entry<String, String> file : files.entrySet()) {
      for (String text :
          List.of(file.getValue(), "\uFEFF" + file.getValue().replace("\n", "\r\n") + "\r\n\r\n")) {
        assertThat(read(file.getKey(), text).open(Optional.empty()).run(EVENT))
            .as(file.getKey())
            .containsExactly(BsonDocument.parse("{name: 'Żó', n: NumberLong(5), s: \"it's a\"}"));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "const agg = LIST;",
        "module.exports = LIST",
        "const all = Object.freeze({ of: { names: LIST } });\nexport default [...all.of.names] satisfies Stage[];",
        "const FIELD = { NAME: '$имя' };\nconst shown = { name: FIELD.NAME as string };\n[{$project: {...shown}}]",
        "export default LIST as const;",
        "import { ObjectId } from 'mongodb';\nexport const stages: PipelineStage[] = LIST;",
        "'use strict';\nconst { ObjectId } = require('mongodb');\nconst stages = LIST\nmodule.exports = { stages };",
        "let other = [];\nvar stages = LIST;\nmodule.exports = stages;",
        "use('shop');\ndb.getCollection(\"x\").aggregate(LIST, { maxTimeMS: 60000, allowDiskUse: true });",
        "db.shift_events\n  .aggregate(LIST).toArray()"
      })
  void findsThePipelineInWhatWasPastedAroundIt(String file) throws IOException {
    assertThat(
            read("p.js", file.replace("LIST", "[{$project: {name: '$имя'}}]"))
                .open(Optional.empty())
                .run(EVENT))
        .containsExactly(BsonDocument.parse("{name: 'Żó'}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
    new Date("Thu, 01 Jan 2026 00:00:00 GMT")    | ISODate('2026-01-01T00:00:00Z')
    1000 * 60 * 60                               | 3600000
    30 * DAY                                     | NumberLong(2592000000)
    1 + 2 * (3 - 1) / 8 -1 // half               | 0.5
    `a "b"`                                      | 'a "b"'
    RegExp("^a", "i")                            | /^a/i
    UUID("019b76da-a800-7000-8000-000000000000") | UUID('019b76da-a800-7000-8000-000000000000')
    {$binary: {base64: 'AQ==', subType: '00'}}   | BinData(0, 'AQ==')
    """)
  void readsConstantsAsTheShellWould(String written, String expected) throws IOException {
    List<BsonDocument> stages = new ArrayList<>();
    read(
            "p.js",
            "const DAY = 86_400_000;\nmodule.exports = [{$limit: 1}, {$set: {a: {$literal: "
                + written
                + "\n}}}]")
        .open(
            Optional.of(
                given -> {
                  stages.addAll(given);
                  return List::of;
                }));

    assertThat(stages.get(1))
        .isEqualTo(BsonDocument.parse("{$set: {a: {$literal: " + expected + "}}}"));
  }

  @Test
  void readsACanonicalDateNearTheEpoch() throws IOException {
    assertThat(
            read("p.json", "[{$project: {at: {$date: {$numberLong: '1000'}}}}]")
                .open(Optional.empty())
                .run(EVENT))
        .containsExactly(new BsonDocument("at", new BsonDateTime(1000)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ` `                                     | 1: the file holds no list
          [~{$set: {a: 1}}~{$set: {b: 1}}]        | 3: expected , or the ] for line 1
      [~{$set: {a: 1}},                       | 2: expected a value, and found the end of the file
      [~{$set: {a 1}}]                        | 2: expected a : after the key, and found 1
      [{$set: {a: 'open~}}]                   | 1: a string is not closed
      [{$set: {a: “curly”}}]                  | 1: expected a value, and found “
      [{$match: {a: {$regex: '\\d'}}}]        | 1: a string has an unknown escape
      const agg = [];~agg.push({})            | 2: "agg.push" is not a value
          const a = [];~const b = []              | 2: the file holds several lists (a, b)
          db.t.aggregate([], {collation: {}})     | 1: the option collation could change the results
          [{$set: {a: Date.now() - 5}}]           | 1: "Date.now" is not a value
          [{$set: {a: 'a' + 1}}]                  | 1: the file can do arithmetic only on plain numbers
          [{$set: {a: 1 / 0}}]                    | 1: this arithmetic has no exact result
          [{$set: {a: UUID()}}]                   | 1: UUID() would be fixed
          [{$set: {a: UUID('ab')}}]               | 1: "ab" is not a valid uuid
      [] []                                   | 1: more text follows the list
      {$set: {a: 1}}                          | 1: a pipeline must be a list of stages
      [~{$set: {a: new Date()}}]              | 2: Date() would be fixed when the pipeline is read
      [~~{$set: {a: ISODate('soon')}}]        | 3: "soon" is not a valid date
      [{$set: {a: 1,~a: 2}}]                  | 2: the key "a" appears twice
      [{$set: {}},~{$set: {a: {$divide: 1}}}] | 2: $divide takes 2 operands, not 1
      [{$match: {a: {$gt: 1, b: 2}}}]         | 1: "b" stands among query operators
      [{$set: {a: '$$item'}}]                 | 1: the variable $$item is not defined here
      """)
  void namesTheFileTheLineAndTheCause(String text, String error) {
    assertThatThrownBy(() -> read("p.js", text.replace('~', '\n')))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("p.js:" + error);
  }

  @Test
  void refusesAFilePastTheLimits() {
    String doubling =
        IntStream.range(1, 60)
            .mapToObj(n -> "const a%d = [a%d, a%2$d];".formatted(n, n - 1))
            .collect(joining());
    assertThatThrownBy(() -> read("p.js", "const a0 = 1;" + doubling))
        .hasMessageContaining("at most 500000 values");
    assertThatThrownBy(() -> read("p.json", "[".repeat(100_000)))
        .hasMessageContaining("at most 100 levels");
    assertThatThrownBy(() -> read("p.yaml", "[".repeat(100_000)))
        .hasMessageContaining("nests too deeply");
    assertThatThrownBy(() -> read("p.json", " ".repeat(3_000_000)))
        .hasMessageContaining("larger than 2 MiB");
  }

  private Plan read(String name, String text) throws IOException {
    return PipelineReader.read(Files.writeString(folder.resolve(name), text), Map.of());
  }
}
