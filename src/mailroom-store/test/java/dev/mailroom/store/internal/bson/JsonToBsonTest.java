package dev.mailroom.store.internal.bson;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Reject;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonToBsonTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      2147483647                | 2147483647
      2147483648                | NumberLong(2147483648)
      9223372036854775808       | NumberDecimal('9223372036854775808')
      1.0                       | 1.0
      -0.0                      | -0.0
      0e5                       | 0.0
      0.30000000000000004       | 0.30000000000000004
      0.10000000000000001       | 0.1
      1.5e300                   | 1.5e300
      9007199254740993.0        | NumberDecimal('9007199254740993.0')
      0.12345678901234567890123 | NumberDecimal('0.12345678901234567890123')
      1e400                     | NumberDecimal('1e400')
      1e-400                    | NumberDecimal('1e-400')
      """)
  void givesANumberTheNarrowestTypeThatKeepsItsDigits(String json, String expected) {
    assertThat(JsonToBson.document("{\"n\": " + json + "}"))
        .isEqualTo(BsonDocument.parse("{n: " + expected + "}"));
  }

  @Test
  void readsNoExtendedJson() {
    assertThat(JsonToBson.document("{\"at\": {\"$date\": 5}}").get("at"))
        .isEqualTo(new BsonDocument("$date", new BsonInt32(5)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      ` `                           | not JSON
      {"secret": }                  | not JSON (line 1, column 13)
      {"a": 1} secret               | not JSON
      {"a": NaN}                    | not JSON
      ["secret"]                    | not a JSON object
      {"secret": 1, "secret": 2}    | same key twice
      {"a": 1e999999999}            | too large an exponent
      {"a": 1e99999999999}          | too large an exponent
      """)
  void rejectsWithTheCauseAndWithoutTheBody(String body, String cause) {
    assertThatThrownBy(() -> JsonToBson.document(body))
        .isInstanceOf(Reject.class)
        .hasMessageContaining(cause)
        .hasMessageNotContaining("secret");
  }

  @Test
  void rejectsEndlessNesting() {
    assertThatThrownBy(() -> JsonToBson.document("{\"a\":".repeat(100_000)))
        .isInstanceOf(Reject.class)
        .hasMessageContaining("too deeply");
  }
}
