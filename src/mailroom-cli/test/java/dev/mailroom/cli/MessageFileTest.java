package dev.mailroom.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MessageFileTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"a\":1.10}\n{\"b\":[\"ż\"]}\n",
        "\uFEFF{\"a\": 1.10}\r\n\r\n{\"b\": [\"ż\"]}",
        "[\n  {\n    \"a\": 1.10\n  },\n  {\"b\": [\"\\u017c\"]}\n]\n"
      })
  void readsTheSameMessagesHoweverTheFileWasSaved(String text) throws IOException {
    assertThat(bodies(text.getBytes(UTF_8))).containsExactly("{\"a\":1.10}", "{\"b\":[\"ż\"]}");
  }

  @Test
  void readsUtf16AsPowerShellWritesIt() throws IOException {
    assertThat(bodies("{\"a\": \"ż\"}".getBytes(UTF_16))).containsExactly("{\"a\":\"ż\"}");
  }

  @Test
  void keepsNumbersAsWrittenAndEscapesWhatSqsRefuses() throws IOException {
    String body = "{\"n\":[9999999999999999999,1e400,-0.0],\"s\":\"\\uFFFF🙂\\u0000\"}";

    assertThat(bodies(body.getBytes(UTF_8))).containsExactly(body);
  }

  @Test
  void namesTheLineOfBrokenJson() {
    assertThatThrownBy(() -> bodies("{}\n{'a': 1}\n".getBytes(UTF_8)))
        .hasMessageContaining("events.json:2: not valid JSON");
    assertThatThrownBy(() -> bodies("{}\n{}\n{\"a\": [\n\n".getBytes(UTF_8)))
        .hasMessageContaining("events.json:3: the JSON that starts here is cut off");
  }

  @Test
  void refusesAMessagePastTheLimitsAndTakesOneWithinThem() throws IOException {
    assertThat(bodies(("[\"" + "x".repeat(4_000_000) + "\"]").getBytes(UTF_8))).hasSize(1);
    for (String text :
        List.of("{\"a\":".repeat(2000), "{\"a\":[" + "12345678,".repeat(2_000_000))) {
      assertThatThrownBy(() -> bodies(text.getBytes(UTF_8)))
          .hasMessageContaining("events.json:1: a message has at most 16 MiB, 1,000 levels");
    }
  }

  private List<String> bodies(byte[] content) throws IOException {
    return MessageFile.read(Files.write(folder.resolve("events.json"), content)).stream()
        .map(MessageFile.Entry::body)
        .toList();
  }
}
