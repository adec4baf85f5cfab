package dev.mailroom.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopicSchemaTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'required': ['id']}                            | {}                       | at /id ("required")
          {'properties': {'count': {}}, 'additionalProperties': false} | {'cout': 'secret'} | at /cout ("additionalProperties")
          {'properties': {'count': {}}, 'additionalProperties': false} | {'secret': 1} | at /* ("additionalProperties")
          {'additionalProperties': false}       | {'secret@example.com': 1} | at /* ("additionalProperties")
          {'properties': {'by': {'additionalProperties': {'required': ['n']}}}} | {'by': {'secret': {}}} | at /by/*/n ("required")
          {'properties': {'a': {'properties': {'count': {}}, 'additionalProperties': false}}} | {'a': {'cout': 1}} | at /a/cout
          {'propertyNames': {'maxLength': 2}}   | {'secret': 1}   | at /*
          {'items': {'enum': ['a']}}                      | ['a', 'secret']          | at /1 ("enum": ["a"])
          {'format': 'email'}                             | 'secret'                 | at / ("format": "email")
          {'maximum': 1234567890123456788}                | 1234567890123456789      | ("maximum": 1234567890123456788)
          {'$schema': 'http://json-schema.org/draft-07/schema#', 'type': 'object'} | 1 | ("type": "object")
          {}                                              | secret                   | the body is not JSON
          """)
  void namesThePathAndTheRuleAndNoValue(String schema, String body, String objection) {
    assertThat(
            TopicSchema.of(schema.replace('\'', '"'))
                .objection(body.replace('\'', '"'), List.of())
                .orElseThrow())
        .contains(objection)
        .doesNotContain("secret");
  }

  @Test
  void followsReferencesToFilesBesideIt() throws IOException {
    Files.writeString(folder.resolve("an id.json"), "\uFEFF{\r\n\"type\": \"integer\"}");
    TopicSchema schema =
        TopicSchema.read(
            Files.writeString(
                folder.resolve("s.json"), "\uFEFF{\"items\": {\"$ref\": \"an%20id.json\"}}"));

    assertThat(schema.objection("[1]", List.of())).isEmpty();
    assertThat(schema.objection("[true]", List.of())).isPresent();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'$ref': '%s'}",
        "{'$schema': '%s'}",
        "{'$id': '%s', 'properties': {'a': {'items': {'$ref': 'b.json'}}}}"
      })
  void neverLoadsFromTheNetwork(String schema) throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String text =
          schema
              .replace('\'', '"')
              .formatted("http://127.0.0.1:" + server.getLocalPort() + "/a.json");

      assertThatThrownBy(() -> TopicSchema.of(text))
          .hasMessageContaining("never load from the network");

      server.setSoTimeout(1);
      assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  @Test
  void followsAReferenceByUrlToTheFileThatHasThatId() throws IOException {
    Files.createDirectories(folder.resolve("common"));
    Map<String, String> files =
        Map.of(
            "order.json",
                "{'$id': 'https://shop.example/schemas/order', 'properties': {'to': {'$ref': 'address#/$defs/zip'}, 'pay': {'$ref': 'urn:shop:money'}, 'n': {'$ref': 'common/count.json'}}}",
            "address.schema.json",
                "\uFEFF{'$id': 'https://shop.example/schemas/address', '$defs': {'zip': {'type': 'string'}}}",
            "money.json",
                "{'$schema': 'http://json-schema.org/draft-07/schema#', '$id': 'urn:shop:money', 'type': 'number'}",
            "common/count.json", "{'type': 'integer'}",
            "events.json", "not JSON");
    for (Map.Entry<String, String> file : files.entrySet()) {
      Files.writeString(folder.resolve(file.getKey()), file.getValue().replace('\'', '"'));
    }

    TopicSchema schema = TopicSchema.read(folder.resolve("order.json"));

    assertThat(schema.objection("{\"to\": \"a\", \"pay\": 1.5, \"n\": 1}", List.of())).isEmpty();
    assertThat(List.of("to", "pay", "n"))
        .allMatch(field -> schema.objection("{\"" + field + "\": true}", List.of()).isPresent());
    Files.writeString(folder.resolve("money copy.json"), "{\"$id\": \"urn:shop:money\"}");
    assertThatThrownBy(() -> TopicSchema.read(folder.resolve("order.json")))
        .hasMessageContaining("have the same $id");
  }

  @Test
  void leavesADocumentsIdAsideUnlessItNamesIt() {
    assertThat(
            TopicSchema.of("{\"additionalProperties\": false}")
                .objection("{\"_id\": 1}", List.of("_id")))
        .isEmpty();
    assertThat(
            TopicSchema.of("{\"required\": [\"_id\"]}").objection("{\"_id\": 1}", List.of("_id")))
        .isEmpty();
  }

  @Test
  void takesNoAddedFieldForOneTooManyThoughANestedObjectNamesIt() {
    TopicSchema schema =
        TopicSchema.of(
            "{'additionalProperties': false, 'properties': {'by': {'required': ['_id', 'createdAt']}}}"
                .replace('\'', '"'));
    String body = "{\"_id\": 1, \"createdAt\": 2}";

    assertThat(schema.objection(body, List.of("_id", "createdAt"))).isEmpty();
    assertThat(schema.objection(body, List.of("_id"))).isPresent();
  }

  @Test
  void refusesASchemaWithAMistake() {
    assertThatThrownBy(() -> TopicSchema.of("{\"type\": \"strng\"}"))
        .hasMessageContaining("not valid at /type");
    assertThatThrownBy(() -> TopicSchema.of("{\n\"type\": }"))
        .hasMessageContaining("is not JSON at line 2");
    assertThatThrownBy(() -> TopicSchema.of("{\"$ref\": \"#/$defs/none\"}"))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @ParameterizedTest
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
    {'enum': [1, 2]}                     | 1e999999999 | exponent past 1000
    {'items': {'multipleOf': 0.01}}      | [1e99999999] | exponent past 1000
    {'pattern': '^([A-Za-z]+ ?){1,20}$'} | 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!' | too many steps
    {'oneOf': [{'items': {'$ref': '#'}}, {'items': {'$ref': '#'}, 'minItems': 2}]} | [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]] | too many steps
    """)
  void refusesABodyThatWouldTakeWithoutEnd(String schema, String body, String reason) {
    assertThat(
            TopicSchema.of(schema.replace('\'', '"')).objection(body.replace('\'', '"'), List.of()))
        .get()
        .asString()
        .contains(reason);
  }
}
