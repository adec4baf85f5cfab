package dev.mailroom.store.internal.failed;

import static dev.mailroom.testing.Encoded.packed;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.internal.Json;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.FailedMessage;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TextSearchTest {
  private static final String JSON =
      "{\"to\": \"Ren\\u00e9e \\\"R\\\" 4\\/b\", \"order\": 12345678}";
  private static final List<String> TEXTS = List.of("Renée \"R\" 4/b", "RENE\u0301E", "12345678");

  static Stream<Message.Builder> places() {
    String quoted = Json.text(Json.mapper(), JSON);
    byte[] binary = ("\0\1\u0080Renée \"R\" 4/b\2" + "12345678").getBytes(UTF_8);
    String padded = " ".repeat(100) + JSON;
    return Stream.of(
        message(JSON),
        message(quoted),
        message("{\"to\": \"Renée \\\"R\\\" 4/b\", \"order\": 1.2345678E7}"),
        message("to=Ren%C3%A9e%20%22R%22%204%2Fb&order=12345678"),
        message(packed(JSON)),
        message("{\"data\": \"" + packed(quoted).replace("/", "\\/") + "\"}"),
        message(Base64.getUrlEncoder().withoutPadding().encodeToString(JSON.getBytes(UTF_8))),
        message(
            Json.text(
                Json.mapper(), Base64.getMimeEncoder().encodeToString(padded.getBytes(UTF_8)))),
        message(Base64.getEncoder().encodeToString(binary)),
        message("{}").attributes(Map.of("a", JSON)),
        message("{}").envelope("{\"Subject\": " + quoted + "}"),
        message("{}").position(new Message.Position(JSON, BigInteger.ONE)),
        Edits.withBody(failed(message(JSON)), "{}").message().toBuilder());
  }

  @ParameterizedTest
  @MethodSource("places")
  void findsATextWhereverAndHoweverAMessageHoldsIt(Message.Builder message) {
    FailedMessage failed = failed(message);
    for (String text : TEXTS) {
      assertThat(new TextSearch(text).isIn(failed)).as(text).isTrue();
      assertThat(TextSearch.readings(failed, 10_000).orElseThrow()).contains(TextSearch.fold(text));
    }
    for (String pattern : List.of("Ren.e", "Ren%e", ".*", "Ren_e", "{\"$ne\": 1}")) {
      assertThat(new TextSearch(pattern).isIn(failed)).as(pattern).isFalse();
    }
  }

  @Test
  void findsWhatOnlyTheErrorQuotes() {
    Exception error = new IllegalStateException("no", new IOException("unknown:\nElm Road"));

    assertThat(
            new TextSearch("elm road")
                .isIn(FailedMessage.of("w", "1", message("{}").build(), error, 1)))
        .isTrue();
  }

  @Test
  void ignoresDigitsThatAreInAMessageByChance() {
    byte[] image = new byte[3000];
    new Random(1).nextBytes(image);
    String encoded = "1234" + Base64.getEncoder().encodeToString(image);
    Message message =
        Message.builder("t", "ab1234cd", "{\"image\": \"" + encoded + "\"}")
            .systemAttributes(Map.of("SentTimestamp", "1712340000000"))
            .attributes(Map.of(OutboxRecord.SEQUENCE, "1712340000000000"))
            .envelope("{\"Signature\": \"a1234\"}")
            .build();
    FailedMessage failed =
        new FailedMessage(
            "w", message.id(), message, "no", "E: no\n\tat a.B.c(B.java:1234)", 1, Instant.now());

    assertThat(new TextSearch("1234").isIn(failed)).isFalse();
    assertThat(new TextSearch("ab1234cd").isIn(failed)).isTrue();
    assertThat(new TextSearch(encoded.substring(0, 20)).isIn(failed)).isTrue();
  }

  @Test
  void givesNoReadingsOfAMessageThatUnpacksPastTheLimit() {
    FailedMessage failed = failed(message(packed("é".repeat(50_000) + "Elm Road")));

    assertThat(TextSearch.readings(failed, 10_000)).isEmpty();
    assertThat(new TextSearch("Elm Road").isIn(failed)).isTrue();
  }

  private static Message.Builder message(String body) {
    return Message.builder("t", "id", body);
  }

  private static FailedMessage failed(Message.Builder message) {
    return new FailedMessage("w", "id", message.build(), "why", "", 1, Instant.now());
  }
}
