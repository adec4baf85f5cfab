package dev.mailroom;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.mailroom.internal.Json;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MessageTest {
  record Order(String sku, int itemCount, Instant at, Map<String, Integer> tips) {}

  @Test
  void bindsRecordsAndIgnoresUnknownFields() {
    Order order =
        message("\uFEFF{\"sku\":\"a\",\"itemCount\":2,\"at\":\"2026-01-01T00:00:00Z\",\"new\":1}")
            .json(Order.class);

    assertThat(order).isEqualTo(new Order("a", 2, Instant.parse("2026-01-01T00:00:00Z"), null));
  }

  @Test
  void dropsTheBsonOfABodyThatIsReplaced() {
    Message document = message("{}").toBuilder().bson(new byte[] {5, 0, 0, 0, 0}).build();

    assertThat(document.toBuilder().id("other").build().bson()).isPresent();
    assertThat(document.toBuilder().body("[]").build().bson()).isEmpty();
  }

  @Test
  void bindsGenericTypes() {
    assertThat(message("[1,2]").json(new TypeReference<List<Long>>() {})).containsExactly(1L, 2L);
  }

  @Test
  void usesTheCallersMapper() {
    ObjectMapper snakes =
        Json.mapper().copy().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    Message message = message("{\"item_count\":3}").toBuilder().mapper(snakes).build();

    assertThat(message.json(Order.class).itemCount()).isEqualTo(3);
  }

  @Test
  void readsWithTheCallersCodecExceptForTrees() {
    JsonCodec codec = JsonCodec.of((json, type) -> List.of(json, type), String::valueOf);
    Message message = message("\uFEFF[1]").toBuilder().codec(codec).build();

    assertThat(message.json(Object.class)).isEqualTo(List.of("[1]", Object.class));
    assertThat(message.json(JsonNode.class)).hasToString("[1]");
    assertThat(codec.write(message.json())).isEqualTo("[1]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"secret\" | the body does not fit Order",
        "secret     | the body is not JSON (line 1, column 7)",
        "null       | the body is null, which does not fit Order"
      })
  void rejectsWhatACodecCannotReadWithoutQuotingIt(String body, String reason) {
    JsonCodec codec =
        JsonCodec.of((json, type) -> Json.mapper().readValue(json, Order.class), String::valueOf);

    assertThatThrownBy(() -> message(body).toBuilder().codec(codec).build().json(Order.class))
        .isInstanceOf(Reject.class)
        .hasMessage(reason);
  }

  @Test
  void keepsEveryDigitInATree() {
    String body = "{\"a\":9999999999999999999,\"b\":0.12345678901234567890120}";

    assertThat(message(body).json()).hasToString(body);
  }

  @Test
  void rejectsANumberThatNoTreeCanHold() {
    assertThatThrownBy(() -> message("[1e99999999999]").json())
        .isInstanceOf(Reject.class)
        .hasMessageNotContaining("999");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          secret                   | the body is not JSON (line 1, column 7)
          {"sku":"a"} secret       | the body is not JSON (line 1, column 19)
          {"tips":{"a":secret}}    | the body is not JSON (line 1, column 20)
          null                     | the body is null, which does not fit Order
          {"itemCount":"secret"}   | the body does not fit Order at itemCount
          {"itemCount":1.5}        | the body does not fit Order at itemCount
          {"tips":{"secret":"x"}}  | the body does not fit Order at tips.*
          """)
  void rejectsABodyThatDoesNotFitWithoutQuotingIt(String body, String reason) {
    assertThatThrownBy(() -> message(body).json(Order.class))
        .isInstanceOf(Reject.class)
        .hasMessage(reason);
  }

  @Test
  void showsItsIdOnOneLineAndNoBody() {
    assertThat(Message.builder("orders", "a\nb", "secret").build())
        .hasToString("message a?b of orders");
  }

  private static Message message(String body) {
    return Message.builder("orders", "1", body).build();
  }
}
