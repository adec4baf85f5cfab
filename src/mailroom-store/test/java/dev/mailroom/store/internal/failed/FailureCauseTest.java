package dev.mailroom.store.internal.failed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.example.Shop;
import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.store.FailedMessage;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureCauseTest {
  private static final String BODY =
      "{\"name\": \"ann lee\", \"street\": \"elm road\", \"order\": 1, \"for\": \"Dr Zo\\u00eb\"}";

  @Test
  void isTheSameForOneBugWhateverItsMessageQuotes() {
    assertThat(
            Stream.of(
                    "1234 to Elm Road",
                    "77 to\nRue\tde l'Église\nCaused by: Ann: Lee",
                    "x".repeat(40_000))
                .map(order -> causeOf(() -> Shop.ship(order)))
                .distinct())
        .singleElement()
        .asString()
        .matches(
            "IllegalStateException at Shop.check\\(Shop.java:\\d+\\) from Shop.ship\\(Shop.java:\\d+\\)");
  }

  @Test
  void differsForTwoBugsThatShareTheirTextOrTheirLine() {
    assertThat(
            List.of(
                causeOf(() -> Shop.ship("1")),
                causeOf(() -> Shop.bill("1")),
                causeOf(() -> Shop.weigh("heavy")),
                causeOf(() -> Shop.weigh("5000"))))
        .doesNotHaveDuplicates()
        .anyMatch(cause -> cause.startsWith("NumberFormatException at Shop.weigh("));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sold out                          | Reject (sold out) at
          no address for order 1234: Elm Rd | Reject (no address for order …) at
          cannot ship to Oak Lane           | Reject (cannot ship to …) at
          cannot ship to elm road           | Reject (cannot ship to …) at
          unknown customer bob@example.com  | Reject (unknown customer …) at
          Ann Lee has no street             | Reject at
          ann lee has no street             | Reject at
          Ann has no street                 | Reject at
          cannot reach zoë                  | Reject (cannot reach …) at
          """)
  void keepsOnlyTheFirstPlainWordsOfAUsersReject(String reason, String cause) {
    assertThat(causeOf(() -> Shop.reject(reason))).startsWith(cause + " Shop.reject(");
  }

  /** JPA meets these in its flush, where no line of the user's code tells them apart. */
  @Test
  void namesTheConstraintThatARowBreaksAndNotTheRow() {
    String error = "new row for relation \"pass\" violates check constraint \"credit_check\"";
    String trace =
        "org.postgresql.util.PSQLException: ERROR: "
            + error
            + "\n  Detail: Failing row contains (Ann, -1).\n";
    Message message = Message.builder("t", "1", BODY).build();

    assertThat(FailureCause.of(new FailedMessage("w", "1", message, "", trace, 1, Instant.now())))
        .isEqualTo("PSQLException (" + error + ")");
  }

  @Test
  void isMailroomsOwnReasonWithoutItsNumbers() {
    assertThat(
            Stream.of("{", "[1,\n2,,")
                .map(body -> causeOf(Message.builder("t", "1", body).build()::json))
                .distinct())
        .containsExactly("the body is not JSON (line …, column …)");
  }

  @Test
  void staysFreeOfTheOriginalBodyAfterAnEdit() {
    Message message = Message.builder("t", "1", BODY).build();
    Throwable failure = catchThrowable(() -> Shop.reject("cannot ship to elm road"));
    FailedMessage failed = FailedMessage.of("w", "1", message, failure, 1);

    assertThat(FailureCause.of(Edits.withBody(failed, "{}"))).isEqualTo(FailureCause.of(failed));
  }

  private static String causeOf(ThrowingCallable code) {
    Message message = Message.builder("t", "1", BODY).build();
    return FailureCause.of(FailedMessage.of("w", "1", message, catchThrowable(code), 1));
  }

  @Test
  void leavesOutTheKeyOfAnObjectInS3() {
    Reject missing =
        new Reject("the object \"ann/lee.json\" in the S3 bucket \"b\" does not exist");
    Message message = Message.builder("t", "1", BODY).build();

    assertThat(FailureCause.of(FailedMessage.of("w", "1", message, missing, 1)))
        .isEqualTo("the object \"…\" in the S3 bucket \"b\" does not exist");
  }
}
