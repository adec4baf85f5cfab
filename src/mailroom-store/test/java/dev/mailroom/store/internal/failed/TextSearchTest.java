package dev.mailroom.store.internal.failed;

import static dev.mailroom.testing.Encoded.packed;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.bson.Payloads;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TextSearchTest {
  private static final String JSON =
      "{\"to\": \"Ren\\u00e9e \\\"R\\\" 4\\/b\", \"order\": 12345678}";
  private static final List<String> TEXTS = List.of("Renée \"R\" 4/b", "RENE\u0301E", "12345678");

  static Stream<Message.Builder> places() {
    byte[] binary = "\0\u0080Renée \"R\" 4/b\u000212345678".getBytes(UTF_8);
    String doubled = JSON.replace("12345678", "1.2345678E7");
    return Stream.of(
        message(JSON),
        message("{oops, " + JSON),
        Payloads.toMessage("t", "id", BsonDocument.parse(doubled.replace("\\/", "/"))),
        message("{}").attributes(Map.of("a", JSON)),
        message("{}")
            .attributes(Map.of("a", Base64.getEncoder().encodeToString(binary)))
            .attributeTypes(Map.of("a", "Binary")),
        message("{}").envelope("{\"Subject\": \"Ren\\u00e9e \\\"R\\\" 4\\/b 12345678\"}"),
        message("{}").position(new Message.Position(JSON, BigInteger.ONE)));
  }

  @ParameterizedTest
  @MethodSource("places")
  void findsATextWhereverAMessageHoldsIt(Message.Builder message) {
    FailedMessage failed = failed(message);
    for (String text : TEXTS) {
      assertThat(new TextSearch(text).isIn(failed.message())).as(text).isTrue();
      assertThat(TextSearch.searchable(failed)).contains(TextSearch.fold(text));
    }
    for (String pattern : List.of("Ren.e", "Ren%e", ".*", "Ren_e", "{\"$ne\": 1}")) {
      assertThat(new TextSearch(pattern).isIn(failed.message())).as(pattern).isFalse();
    }
  }

  @Test
  void findsWhatOnlyTheErrorQuotes() {
    Exception error = new IllegalStateException("no", new IOException("unknown:\nElm Road"));

    assertThat(
            new TextSearch("elm road")
                .isInFailure(FailedMessage.of("w", "1", message("{}").build(), error, 1)))
        .isTrue();
  }

  @Test
  void ignoresDigitsThatAreInAMessageByChance() {
    Message message =
        Message.builder("t", "ab1234cd", "{}")
            .systemAttributes(Map.of("SentTimestamp", "1712340000000"))
            .attributes(Map.of(OutboxRecord.SEQUENCE, "1712340000000000"))
            .envelope("{\"Signature\": \"a1234\"}")
            .build();
    FailedMessage failed =
        new FailedMessage(
            "w", message.id(), message, "no", "E: no\n\tat a.B.c(B.java:1234)", 1, Instant.now());

    assertThat(new TextSearch("1234").isIn(message)).isFalse();
    assertThat(new TextSearch("1234").isInFailure(failed)).isFalse();
    assertThat(new TextSearch("ab1234cd").isIn(message)).isTrue();
  }

  @Test
  void doesNotGuessAtAnEncoding() {
    assertThat(new TextSearch("12345678").isIn(message(packed(JSON)).build())).isFalse();
  }

  private static Message.Builder message(String body) {
    return Message.builder("t", "id", body);
  }

  private static FailedMessage failed(Message.Builder message) {
    return new FailedMessage("w", "id", message.build(), "why", "", 1, Instant.now());
  }
}
