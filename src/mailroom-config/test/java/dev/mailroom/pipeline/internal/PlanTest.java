package dev.mailroom.pipeline.internal;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Reject;
import dev.mailroom.pipeline.internal.operators.Operators;
import dev.mailroom.pipeline.internal.stages.Conditions;
import dev.mailroom.pipeline.internal.stages.Stages;
import dev.mailroom.store.spi.InvalidPipeline;
import dev.mailroom.store.spi.Pipeline;
import dev.mailroom.testing.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlanTest {
  @Test
  void hasAWrittenCaseForEveryOperatorAndStage() {
    String expressions = Cases.LINES.stream().filter(Cases::isExpression).collect(joining());
    String others =
        Cases.LINES.stream().filter(line -> !Cases.isExpression(line)).collect(joining());

    assertThat(Operators.names()).allMatch(name -> expressions.contains(name + ":"));
    assertThat(Conditions.names()).allMatch(name -> others.contains(name + ":"));
    assertThat(Stages.IN_JVM.keySet())
        .allMatch(name -> name.equals("$match") || others.contains(name + ":"));
  }

  @Test
  void runsExactlyWhatTheDocsList() throws IOException {
    assertThat(listedUnder("Stages in the JVM")).isEqualTo(Stages.IN_JVM.keySet());
    assertThat(listedUnder("Stages in MongoDB")).isEqualTo(Stages.ON_SERVER);
    assertThat(listedUnder("Refused stages")).isEqualTo(Stages.REFUSED);
    assertThat(listedUnder("Expressions in the JVM")).isEqualTo(Operators.names());
    assertThat(listedUnder("Query operators in the JVM"))
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(
                    Conditions.names().stream(),
                    Stream.of("$and", "$or", "$nor", "$expr", "$comment"))
                .toList());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {$lookup: {}}                                          | $lookup
      {$set: {a: {$map: {input: '$a', in: {$sqrt: '$a'}}}}}  | $sqrt
      {$set: {a: '$$NOW'}}                                   | $$NOW
      {$set: {a: {$dateTrunc: {date: '$a', binSize: 2}}}}    | $dateTrunc with binSize
      {$match: {a: {$regex: '(a+)+'}}}                       | the regular expression /(a+)+/
      {$match: {'a.0': 1}}                                   | the path "a.0" in a $match (for a position, use $expr and $arrayElemAt)
      """)
  void namesWhatNeedsMongoDb(String stage, String because) {
    assertThat(Plan.of(List.of(BsonDocument.parse(stage))).needsServer()).contains(because);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {$set: {a: {$range: [0, '$huge']}}}
      {$set: {a: {$reduce: {input: '$list', initialValue: '$text', in: {$concat: ['$$value', '$$value']}}}}}
      {$set: {a: {$reduce: {input: '$list', initialValue: 0, in: ['$$value', '$$value']}}}}
      {$set: {a: {$reduce: {input: '$list', initialValue: 0, in: ['$$value']}}}}
      {$set: {a: {$map: {input: '$list', in: {$map: {input: '$list', in: '$list'}}}}}}
      {$set: {a: {$replaceAll: {input: '$text', find: 'x', replacement: '$text'}}}}
      {$unwind: '$list'}
      {$match: {text: {$regex: 'x*x*x*x*y'}}}
      """)
  void failsOnlyTheMessageThatItWouldBlowUp(String stage) {
    Pipeline pipeline = Plan.of(List.of(BsonDocument.parse(stage))).open(Optional.empty());
    BsonDocument big =
        BsonDocument.parse(
            "{huge: 2000000000, text: '%s', list: %s}"
                .formatted("x".repeat(10_000), Collections.nCopies(3000, 1)));

    assertThatThrownBy(() -> pipeline.run(big))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("more than");
    assertThat(pipeline.run(BsonDocument.parse("{huge: 2, text: 'xy', list: [1]}"))).hasSize(1);
  }

  @Test
  void leavesItsInputAloneAndGivesEachThreadItsOwnResult() {
    Pipeline pipeline =
        Plan.of(
                Stream.of(
                        "{$set: {'a.n': {$let: {vars: {n: '$n'}, in: {$map: {input: [1, 2], in: {$add: ['$$this', '$$n']}}}}}}}",
                        "{$unwind: '$a.n'}")
                    .map(BsonDocument::parse)
                    .toList())
            .open(Optional.empty());

    Threads.run(
        8,
        thread -> {
          for (int n = thread * 1000; n < thread * 1000 + 1000; n++) {
            BsonDocument input = BsonDocument.parse("{a: {}, n: " + n + "}");
            assertThat(pipeline.run(input))
                .extracting(result -> result.getDocument("a").getInt32("n").getValue())
                .containsExactly(n + 1, n + 2);
            assertThat(input.getDocument("a")).isEmpty();
          }
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {$set: {a: {$toDecimel: '$a'}}}                        | $toDecimal
      {$match: {a: {$lts: 1}}}                               | $lt
      {$set: {a: {$dateToString: {date: '$a', fromat: ''}}}} | format
      """)
  void suggestsTheNameThatWasMeant(String stage, String fix) {
    assertThatThrownBy(() -> Plan.of(List.of(BsonDocument.parse(stage))))
        .isInstanceOf(InvalidPipeline.class)
        .hasMessageContaining("did you mean \"" + fix);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      0 | {$match: {kind: 'refund'}}, {$match: {$expr: {$size: '$refunds'}}}
      0 | {$match: {zero: {$gt: 0}, $expr: {$divide: [1, '$zero']}}}
      1 | {$match: {$or: [{zero: 0}, {$expr: {$divide: [1, '$zero']}}]}}
      1 | {$project: {order: {kind: '$kind'}}}, {$match: {'order.kind': 'sale'}}
      1 | {$set: {'items.kind': '$kind'}}, {$match: {'items.kind': 'sale'}}
      """)
  void keepsToTheWrittenOrderWithoutAServer(int results, String stages) {
    Plan plan =
        Plan.of(BsonArray.parse("[" + stages + "]").stream().map(BsonValue::asDocument).toList());

    assertThat(
            plan.open(Optional.empty())
                .run(BsonDocument.parse("{kind: 'sale', zero: 0, items: [{}]}")))
        .hasSize(results);
  }

  /** The operators in the first paragraph or table under a heading. */
  private static Set<String> listedUnder(String heading) throws IOException {
    String block =
        Files.readString(Path.of("docs", "pipelines.md"))
            .split("# " + heading + "\n\n", 2)[1]
            .split("\n\n", 2)[0];
    return Pattern.compile("`(\\$\\w+)`")
        .matcher(block)
        .results()
        .map(found -> found.group(1))
        .collect(toSet());
  }

  @ParameterizedTest
  @ValueSource(strings = {"$set", "$project"})
  void stopsAFieldThatIsComputedForEveryElementBeforeItFillsTheHeap(String stage) {
    Pipeline pipeline =
        Plan.of(List.of(BsonDocument.parse("{" + stage + ": {'items.n': {$toUpper: '$s'}}}")))
            .open(Optional.empty());
    BsonDocument event =
        new BsonDocument("s", new BsonString("x".repeat(500_000)))
            .append("items", new BsonArray(Collections.nCopies(200_000, new BsonInt32(0))));

    assertThatThrownBy(() -> pipeline.run(event))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("16 MiB");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{$set: {a: {$tsSecond: '$a'}}}", "{$match: {'a.': {$exists: true}}}"})
  void leavesToMongoDbWhatOnlyLooksLikeAMistake(String stage) {
    assertThat(Plan.of(List.of(BsonDocument.parse(stage))).needsServer()).isPresent();
  }

  @Test
  void tellsTwoUuidsApartWithoutAServer() {
    BsonDocument event =
        new BsonDocument("a", new BsonBinary(new UUID(0, 1)))
            .append("b", new BsonBinary(new UUID(0, 2)));

    assertThat(
            Plan.of(List.of(BsonDocument.parse("{$match: {$expr: {$ne: ['$a', '$b']}}}")))
                .open(Optional.empty())
                .run(event))
        .containsExactly(event);
  }
}
