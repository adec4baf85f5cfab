package dev.mailroom.spring;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Reject;
import dev.mailroom.spring.test.EmbeddedSqs;
import dev.mailroom.spring.test.MailroomTester;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.PublishOptions;
import dev.mailroom.testing.TestPostgres;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.regex.Pattern;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.security.autoconfigure.SecurityAutoConfiguration;
import org.springframework.boot.security.autoconfigure.web.servlet.SecurityFilterAutoConfiguration;
import org.springframework.boot.security.autoconfigure.web.servlet.ServletWebSecurityAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.DispatcherServletAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** A whole web application, as its own tests would see it through the test kit. */
@SpringBootTest(
    classes = {TestApplication.class, WebApplicationIT.Library.class},
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties = {
      "server.address=127.0.0.1",
      "server.servlet.context-path=/app",
      "mailroom.store=postgres",
      "mailroom.console.path=/admin/mailroom",
      "spring.jackson.property-naming-strategy=SNAKE_CASE"
    })
@EmbeddedSqs
@DirtiesContext
class WebApplicationIT {
  record Loan(String bookId, int days) {}

  @ImportAutoConfiguration({
    DataSourceAutoConfiguration.class,
    DataSourceTransactionManagerAutoConfiguration.class,
    TomcatServletWebServerAutoConfiguration.class,
    DispatcherServletAutoConfiguration.class,
    SecurityAutoConfiguration.class,
    SecurityFilterAutoConfiguration.class,
    ServletWebSecurityAutoConfiguration.class
  })
  static class Library {
    @Autowired MailroomPublisher outbox;

    @MailroomListener("arn:aws:sqs:us-east-2:123456789012:loans")
    void lend(Loan loan) {
      if (loan.days() < 1) {
        throw new Reject("a loan takes a day at least");
      }
      outbox.publish(
          "lent.fifo", loan.bookId(), loan, PublishOptions.now().attribute("days", loan.days()));
      outbox.publish(
          "due", loan.bookId(), loan, PublishOptions.after(Duration.ofDays(loan.days())));
    }

    @MailroomListener("due")
    void remind(Loan loan) {
      outbox.publish("reminders", loan.bookId());
    }

    @Bean
    InMemoryUserDetailsManager users() {
      return new InMemoryUserDetailsManager(
          User.withUsername("operator").password("{noop}secret").roles("MAILROOM").build(),
          User.withUsername("reader").password("{noop}secret").roles("READER").build());
    }
  }

  @Autowired MailroomTester mailroom;
  @LocalServerPort int port;

  private final HttpClient browser =
      HttpClient.newBuilder().cookieHandler(new CookieManager()).build();

  @DynamicPropertySource
  static void database(DynamicPropertyRegistry properties) {
    String url = TestPostgres.shared().newDatabase();
    properties.add("spring.datasource.url", () -> url);
  }

  /** The second run would see what the first has left. */
  @RepeatedTest(2)
  void theTesterShowsWhatThisTestHasCaused(RepetitionInfo repetition) {
    mailroom.sendTwice("loans", new Loan("b1", 7));
    mailroom.send("loans", "{\"book_id\": \"b2\", \"days\": 10}");
    mailroom.send("loans", new Loan("b3", 0));
    mailroom.awaitIdle();

    assertThat(mailroom.published("lent.fifo", Loan.class))
        .containsExactlyInAnyOrder(new Loan("b1", 7), new Loan("b2", 10));
    assertThat(mailroom.published("lent.fifo"))
        .extracting(one -> one.attributes().get("days"))
        .containsExactlyInAnyOrder("7", "10");
    assertThat(mailroom.failed())
        .extracting(FailedMessage::reason)
        .containsExactly("a loan takes a day at least");
    assertThat(mailroom.published("reminders")).isEmpty();

    mailroom.advance(Duration.ofDays(8));
    assertThat(mailroom.published("reminders", String.class)).containsExactly("b1");
    // The first run leaves the timer of b2, and only the second would reach it.
    if (repetition.getCurrentRepetition() == 2) {
      mailroom.advance(Duration.ofDays(3));
      assertThat(mailroom.published("reminders", String.class)).containsExactly("b1", "b2");
    }
  }

  @Test
  void theConsoleIsOnlyForUsersWithItsRole() throws Exception {
    assertThat(console("nobody", "/", null).statusCode()).isEqualTo(401);
    assertThat(console("reader", "/", null).statusCode()).isEqualTo(403);
    eventually(
        () ->
            assertThat(console("operator", "/", null).body())
                .contains("loans", "/app/admin/mailroom/console.css"));
  }

  @Test
  void theConsoleEditsAndRetriesAMessageThroughSpringSecurity() throws Exception {
    mailroom.send("loans", new Loan("typo", 0));
    mailroom.awaitIdle();
    String editor =
        console("operator", "/failed/edit?key=" + mailroom.failed().get(0).key(), null).body();
    // URL-encoded, this body of 1 MB would exceed Tomcat's limit for a form.
    String body = "{\"book_id\": \"é\", \"days\": 3}" + "\t".repeat(1_000_000);
    StringBuilder form = new StringBuilder(part("body", body));
    Pattern.compile("type=\"hidden\" name=\"([^\"]+)\" value=\"([^\"]*)\"")
        .matcher(editor)
        .results()
        .forEach(field -> form.append(part(field.group(1), field.group(2))));

    assertThat(editor).contains("enctype=\"multipart/form-data\"");
    assertThat(console("operator", "/failed/edit", form + "--next--").statusCode()).isEqualTo(303);

    mailroom.awaitIdle();
    assertThat(mailroom.published("lent.fifo", Loan.class)).containsExactly(new Loan("é", 3));
    assertThat(mailroom.failed()).isEmpty();
  }

  private static String part(String name, String value) {
    return "--next\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n%s\r\n"
        .formatted(name, value);
  }

  private HttpResponse<String> console(String user, String path, String form) throws Exception {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(
                URI.create("http://127.0.0.1:" + port + "/app/admin/mailroom" + path))
            .header("X-Requested-With", "XMLHttpRequest")
            .header(
                "Authorization",
                "Basic "
                    + Base64.getEncoder()
                        .encodeToString((user + ":secret").getBytes(StandardCharsets.UTF_8)));
    if (form != null) {
      request
          .header("Content-Type", "multipart/form-data; boundary=next")
          .POST(HttpRequest.BodyPublishers.ofString(form));
    }
    return browser.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
