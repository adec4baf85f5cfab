package dev.mailroom.spring;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.testing.TestQueue;
import jakarta.validation.Valid;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;

class RefusedStartIT {
  static class Fine {
    @MailroomListener("${queue}")
    void on(String body) {}
  }

  static class Returns {
    @MailroomListener("${queue}")
    CompletableFuture<String> on(String body) {
      return new CompletableFuture<>();
    }
  }

  static class Asynchronous {
    @Async
    @MailroomListener("${queue}")
    void on(String body) {}
  }

  static class Retries {
    @Retryable
    @MailroomListener("${queue}")
    void on(String body) {}
  }

  static class TwoBodies {
    @MailroomListener("${queue}")
    void on(String body, String tier) {}
  }

  static class WrongMessage {
    @MailroomListener("${queue}")
    void on(software.amazon.awssdk.services.sqs.model.Message message) {}
  }

  static class LeftoverHeader {
    @MailroomListener("${queue}")
    void on(@Header("tier") String tier) {}
  }

  static class Validates {
    @MailroomListener("${queue}")
    void on(@Valid Map<String, String> body) {}
  }

  static class Placed {
    @MailroomListener(value = "${queue}", type = "placed", concurrency = "${placed:2}")
    void on(String body) {}
  }

  static class Paid {
    @MailroomListener(value = "${other:${queue}}", type = "${type:paid}", concurrency = "${paid:2}")
    void on(String body) {}
  }

  record Publishes(MailroomPublisher outbox) {}

  private static final TestQueue QUEUE = TestQueue.standard();

  static Stream<Arguments> mistakes() {
    return Stream.of(
        mistake("Returns.on(String): it must return void", Map.of(), Returns.class),
        mistake("with @Async", Map.of(), Asynchronous.class),
        mistake("set its retryDelays", Map.of(), Retries.class),
        mistake("two parameters for the body", Map.of(), TwoBodies.class),
        mistake("take a dev.mailroom.Message", Map.of(), WrongMessage.class),
        mistake("it cannot take @Header", Map.of(), LeftoverHeader.class),
        mistake("add spring-boot-starter-validation", Map.of(), Validates.class),
        mistake(
            "Fine.on(String) shares its queue with other methods, so it needs a type",
            Map.of(),
            Fine.class,
            Placed.class),
        mistake("\"placed\" has two handlers", Map.of("type", "placed"), Placed.class, Paid.class),
        mistake("different values for concurrency", Map.of("paid", 3), Placed.class, Paid.class),
        mistake("in two ways", Map.of("other", QUEUE.url()), Placed.class, Paid.class),
        mistake("its concurrency is wrong", Map.of("placed", "many"), Placed.class),
        mistake("concurrency must be 1 or more", Map.of("placed", 0), Placed.class),
        mistake("the SQS queue \"missing\" does not exist", Map.of("queue", "missing"), Fine.class),
        mistake(
            "mailroom.listeners has an unknown topic \"odrers\"",
            Map.of("mailroom.listeners.odrers.concurrency", 1),
            Fine.class),
        mistake(
            "[mailroom.listener.concurency] were left unbound",
            Map.of("mailroom.listener.concurency", 1),
            Fine.class),
        mistake("did you mean \"gzip\"?", Map.of("mailroom.listener.decode", "gzp"), Fine.class),
        mistake("an idField needs a store", Map.of("mailroom.listener.id-field", "id"), Fine.class),
        mistake(
            "mailroom.console.path needs", Map.of("mailroom.console.path", "/admin"), Fine.class),
        mistake("MailroomPublisher needs a store", Map.of(), Publishes.class),
        mistake(
            "set mailroom.store to one of postgres, mongodb, dynamodb",
            Map.of("mailroom.store", ""),
            Fine.class),
        mistake("needs mailroom.dynamodb.table", Map.of("mailroom.store", "dynamodb"), Fine.class));
  }

  private static Arguments mistake(String error, Map<String, ?> properties, Class<?>... beans) {
    return Arguments.of(error, properties, beans);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("mistakes")
  void namesTheMistake(String error, Map<String, ?> properties, Class<?>[] beans) {
    Map<String, Object> all = new HashMap<>(Map.of("queue", QUEUE.name()));
    all.putAll(properties);

    assertThatThrownBy(() -> TestApplication.start(all, beans).close())
        .hasStackTraceContaining(error);
  }
}
