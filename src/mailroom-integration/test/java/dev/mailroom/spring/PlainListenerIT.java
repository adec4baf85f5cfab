package dev.mailroom.spring;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.mailroom.Interceptor;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.Throttled;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.consume.State;
import dev.mailroom.spring.internal.listener.Listeners;
import dev.mailroom.sqs.SqsQueue;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Positive;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.validation.beanvalidation.LocalValidatorFactoryBean;

/** Listeners without a store: their arguments, options, life cycle and health. */
class PlainListenerIT {
  record Parcel(String trackingCode, @Positive int weight) {}

  enum Tier {
    GOLD
  }

  static class Calls {
    final List<Object> seen = new CopyOnWriteArrayList<>();
    final List<String> rejected = new CopyOnWriteArrayList<>();

    @Bean
    Interceptor recordRejections() {
      return (message, next) -> {
        try {
          next.handle(message);
        } catch (Reject e) {
          rejected.add(e.getMessage());
        }
      };
    }
  }

  static class Typed {
    @Autowired Calls calls;

    @MailroomListener(
        value = "${queue}",
        type = {"sent", "${also:returned}"},
        typeField = "event.kind")
    void on(@Valid Parcel parcel) {
      calls.seen.add(parcel);
    }

    @MailroomListener(value = "${queue}", type = "weighed")
    void on(Map<String, Object> body, Message message) {
      calls.seen.add(List.of(body.get("weight"), message.receiveCount()));
    }
  }

  static class WithAttributes {
    @Autowired Calls calls;

    @MailroomListener(
        value = "${queue}",
        concurrency = "3",
        rateLimit = "${rate:100/s}",
        decode = "base64")
    void on(
        List<Parcel> parcels,
        @MessageAttribute("tier") Tier tier,
        @MessageAttribute("count") Optional<Integer> count,
        @MessageAttribute Map<String, String> all) {
      calls.seen.add(List.of(parcels, tier, count, all.size()));
    }
  }

  static class Simple {
    @Autowired Calls calls;

    @MailroomListener("${queue}")
    void on(Parcel parcel) {
      if (parcel.weight() == 429) {
        throw new Throttled(Duration.ofHours(1));
      }
      if (parcel.weight() == 503) {
        throw new Outage("the carrier is down");
      }
      calls.seen.add(parcel.weight() == 0 ? Thread.currentThread().toString() : parcel);
    }
  }

  static class Jackson2 {
    @Bean
    ObjectMapper objectMapper() {
      return new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);
    }
  }

  private final TestQueue queue = TestQueue.standard();

  private ConfigurableApplicationContext start(Map<String, ?> properties, Class<?>... beans) {
    Map<String, Object> all = new HashMap<>(properties);
    all.put("queue", queue.url());
    return TestApplication.builder(beans)
        .sources(Calls.class)
        .run(TestApplication.arguments(all).toArray(String[]::new));
  }

  private Calls handled(Map<String, ?> properties, Class<?>... beans) {
    try (var application = start(properties, beans)) {
      eventually(() -> assertThat(queue.size()).isZero());
      return application.getBean(Calls.class);
    }
  }

  @Test
  void givesEachEventTypeToItsMethod() {
    String event = "{\"event\": {\"kind\": \"%s\"}, \"tracking_code\": \"t\", \"weight\": %s}";
    queue.send(
        event.formatted("sent", 1),
        event.formatted("returned", 2),
        event.formatted("weighed", 3),
        event.formatted("lost", 4),
        event.formatted("sent", -5),
        event.formatted("sent", "\"heavy\""),
        "<xml/>");

    Calls calls = handled(Map.of(), Typed.class, LocalValidatorFactoryBean.class);

    assertThat(calls.seen)
        .containsExactlyInAnyOrder(new Parcel("t", 1), new Parcel("t", 2), List.of(3, 1));
    assertThat(calls.rejected)
        .containsExactlyInAnyOrder(
            "no handler for the event type \"lost\"",
            "the body is not valid: weight breaks Positive",
            "the body does not fit Parcel at weight",
            "the body is not JSON (line 1, column 2)");
  }

  @Test
  void convertsAttributesAndGenericBodies() {
    String body =
        Base64.getEncoder()
            .encodeToString(
                "[{\"tracking_code\": \"t\", \"weight\": 1}]".getBytes(StandardCharsets.UTF_8));
    Publisher publisher = new SqsQueue(queue.config().build()).publisher();
    List<Map<String, String>> attributes =
        List.of(
            Map.of("tier", "gold", "count", "7"),
            Map.of("tier", "GOLD"),
            Map.of(),
            Map.of("tier", "secret"));
    attributes.forEach(
        one ->
            publisher
                .publish(List.of(new Publisher.Outgoing("" + one.hashCode(), null, body, one)))
                .orThrow());

    Calls calls = handled(Map.of(), WithAttributes.class);

    List<Parcel> parcels = List.of(new Parcel("t", 1));
    assertThat(calls.seen)
        .containsExactlyInAnyOrder(
            List.of(parcels, Tier.GOLD, Optional.of(7), 2),
            List.of(parcels, Tier.GOLD, Optional.empty(), 1));
    assertThat(calls.rejected)
        .containsExactlyInAnyOrder(
            "the message lacks the attribute \"tier\"", "the attribute \"tier\" does not fit Tier");
  }

  @Test
  void aTopicsPropertiesOverrideTheAnnotationWhichOverridesTheDefaults() {
    Map<String, Object> properties =
        Map.of(
            "mailroom.listener.concurrency",
            9,
            "mailroom.listener.message-timeout",
            60,
            "rate",
            "2/s",
            "mailroom.listeners[" + queue.name() + "].rate-limit",
            "7/s",
            "spring.lifecycle.timeout-per-shutdown-phase",
            "12s",
            "spring.main.lazy-initialization",
            true);

    try (var application = start(properties, WithAttributes.class)) {
      LoopOptions loop = application.getBean(Listeners.class).all().get(0).config().loop();

      assertThat(loop.concurrency()).isEqualTo(3);
      assertThat(loop.messageTimeout()).hasMinutes(1);
      assertThat(loop.rateLimiter().startsPerSecond()).isEqualTo(7);
      assertThat(loop.shutdownTimeout()).hasSeconds(10);
    }
  }

  @Test
  void usesAMapperOfJackson2AndDoesNotGuessBetweenTwo() {
    queue.send("{\"tracking-code\": \"t\", \"weight\": 1}");

    assertThatThrownBy(() -> start(Map.of(), Simple.class, Jackson2.class))
        .hasStackTraceContaining("set mailroom.json-mapper");
    assertThat(
            handled(Map.of("mailroom.json-mapper", "jackson2"), Simple.class, Jackson2.class).seen)
        .containsExactly(new Parcel("t", 1));
  }

  static class Runner implements ApplicationRunner {
    @Autowired Listeners listeners;
    State state;

    @Override
    public void run(ApplicationArguments arguments) {
      state = listeners.loops().values().iterator().next().state();
    }
  }

  @Test
  void startsOnlyOnceTheApplicationIsReady() {
    try (var application = start(Map.of(), Simple.class, Runner.class)) {
      assertThat(application.getBean(Runner.class).state).isEqualTo(State.STOPPED);
      assertThat(application.getBean(Listeners.class).loops().get(queue.name()).state())
          .isEqualTo(State.RUNNING);
    }
  }

  @Test
  void isNotReadyButLiveOnceItsQueueIsDeleted() {
    queue.send("{\"weight\": 1}");
    // ElasticMQ never answers a long poll on a queue that is deleted meanwhile.
    try (var application =
        start(Map.of("mailroom.listener.wait-time", 0), Simple.class, SimpleMeterRegistry.class)) {
      eventually(
          () ->
              assertThat(
                      application
                          .getBean(MeterRegistry.class)
                          .counter(
                              "mailroom.messages.done",
                              "worker",
                              queue.name(),
                              "topic",
                              queue.name())
                          .count())
                  .isOne());
      eventually(() -> assertThat(queue.size()).isZero());
      assertThat(health(application, "readinessState").getStatus()).isEqualTo(Status.UP);

      TestSqs.CLIENT.deleteQueue(request -> request.queueUrl(queue.url()));

      eventually(
          () ->
              assertThat(health(application, "readinessState").getStatus())
                  .isEqualTo(Status.OUT_OF_SERVICE));
      assertThat(health(application, "livenessState").getStatus()).isEqualTo(Status.UP);
      assertThat(health(application, "mailroom").getStatus()).isEqualTo(Status.DOWN);
      eventually(
          () ->
              assertThat(health(application, "mailroom").getDetails().get(queue.name()))
                  .asString()
                  .contains("does not exist"));
    }
  }

  @ParameterizedTest
  @CsvSource({"429, paused, UP", "503, paused by an outage: the carrier is down, DOWN"})
  void keepsItsHttpTrafficWhileItWaitsForAnotherService(int answer, String detail, String status) {
    queue.send("{\"weight\": " + answer + "}");
    try (var application = start(Map.of(), Simple.class)) {
      eventually(
          () -> assertThat(health(application, "mailroom").getDetails()).containsValue(detail));

      assertThat(health(application, "mailroom").getStatus()).hasToString(status);
      assertThat(health(application, "readinessState").getStatus()).isEqualTo(Status.UP);
    }
  }

  @Test
  void followsSpringCloudAwsToItsEmulator() {
    queue.send("{\"weight\": 1}");

    Map<String, ?> properties =
        Map.of("mailroom.aws.endpoint", "", "spring.cloud.aws.sqs.endpoint", TestSqs.ENDPOINT);

    assertThat(handled(properties, Simple.class).seen).hasSize(1);
  }

  @Test
  void usesVirtualThreadsIfItIsAskedToAndTheJvmHasThem() {
    queue.send("{\"weight\": 0}");

    Calls calls = handled(Map.of("spring.threads.virtual.enabled", true), Simple.class);

    assertThat(calls.seen)
        .singleElement()
        .asString()
        .startsWith(Runtime.version().feature() >= 21 ? "VirtualThread[" : "Thread[");
  }

  private static Health health(ApplicationContext application, String name) {
    return application.getBean(name + "HealthIndicator", HealthIndicator.class).health();
  }
}
