package dev.mailroom.opentelemetry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.RetryAfter;
import dev.mailroom.Throttled;
import dev.mailroom.internal.RunAgain;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Origin;
import dev.mailroom.testing.Destination;
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.baggage.Baggage;
import io.opentelemetry.api.baggage.propagation.W3CBaggagePropagator;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.context.propagation.TextMapPropagator;
import io.opentelemetry.context.propagation.TextMapSetter;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.data.StatusData;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TracingTest {
  private static final String TRACE = "1".repeat(32);
  private static final String SENDER = "2".repeat(16);
  private static final String X_RAY = "X-Amzn-Trace-Id";
  private static final Map<String, String> HEADERS =
      Map.of(
          "traceparent",
          "00-" + TRACE + "-" + SENDER + "-01",
          "tracestate",
          "a=1, b=2",
          X_RAY,
          "Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=1");
  private static final TextMapPropagator W3C = W3CTraceContextPropagator.getInstance();

  private final MemoryStore store = new MemoryStore();
  private Recorder recorder = new Recorder();

  @Test
  void theProcessSpanIsAChildOfTheSenderAndLinksToIt() throws Exception {
    List<String> current = new ArrayList<>();

    process(HEADERS, message -> current.add(Span.current().getSpanContext().getSpanId()));

    SpanData span = recorder.span("process in");
    assertThat(span.getKind()).isEqualTo(SpanKind.CONSUMER);
    assertThat(span.getTraceId()).isEqualTo(TRACE);
    assertThat(span.getParentSpanId()).isEqualTo(SENDER);
    assertThat(links()).containsExactly(SENDER);
    assertThat(span.getStatus()).isEqualTo(StatusData.unset());
    assertThat(current).containsExactly(span.getSpanId());
    assertThat(Span.current().getSpanContext().isValid()).isFalse();
  }

  @Test
  void linksToAnAmbientSpan() throws Exception {
    recorder.inSpan("invocation", () -> process(HEADERS, message -> {}));

    assertThat(recorder.span("process in").getParentSpanId()).isEqualTo(SENDER);
    assertThat(links()).containsExactly(SENDER, recorder.span("invocation").getSpanId());
  }

  @Test
  void anAmbientSpanIsTheParentOfAMessageWithoutContext() throws Exception {
    recorder.inSpan("invocation", () -> process(Map.of(), message -> {}));

    assertThat(recorder.chainTo("process in")).containsExactly("invocation", "process in");
    assertThat(links()).isEmpty();
  }

  @Test
  void sendsTheContextOfTheSendSpan() throws Exception {
    store.outbox().traceWith(recorder.tracing);

    assertThat(forward(recorder.tracing, HEADERS))
        .containsEntry("traceparent", recorder.traceparent("send out"))
        .containsEntry("tracestate", "a=1,b=2")
        .containsEntry(X_RAY, HEADERS.get(X_RAY));
    assertThat(recorder.span("send out").getKind()).isEqualTo(SpanKind.PRODUCER);
  }

  @Test
  void sendsTheContextOfTheProcessSpanIfTheOutboxIsNotTraced() throws Exception {
    assertThat(forward(recorder.tracing, HEADERS))
        .containsEntry("traceparent", recorder.traceparent("process in"));
  }

  @Test
  void aMalformedHeaderStartsANewTraceWithoutTheOldState() throws Exception {
    assertThat(forward(recorder.tracing, Map.of("traceparent", "broken", "tracestate", "a=1")))
        .isEqualTo(Map.of("traceparent", recorder.traceparent("process in")));
    assertThat(recorder.span("process in").getParentSpanContext().isValid()).isFalse();
  }

  @Test
  void aTraceThatIsNotSampledStaysSo() throws Exception {
    store.outbox().traceWith(recorder.tracing);

    var sent =
        forward(recorder.tracing, Map.of("traceparent", "00-" + TRACE + "-" + SENDER + "-00"));

    assertThat(sent.get("traceparent")).startsWith("00-" + TRACE).endsWith("-00");
    assertThat(recorder.spans()).isEmpty();
  }

  static Stream<OpenTelemetry> withoutAPropagatorOrATracer() {
    var both = TextMapPropagator.composite(W3C, new XRayPropagator());
    return Stream.of(
        OpenTelemetry.noop(),
        OpenTelemetry.propagating(ContextPropagators.create(both)),
        new Recorder(TextMapPropagator.noop()).sdk);
  }

  @ParameterizedTest
  @MethodSource("withoutAPropagatorOrATracer")
  void passesHeadersOnUnchanged(OpenTelemetry telemetry) throws Exception {
    Tracing tracing = Tracing.of(telemetry);
    store.outbox().traceWith(tracing);

    assertThat(forward(tracing, HEADERS)).isEqualTo(HEADERS);
  }

  @Test
  void leavesTheGlobalUnsetUntilTheUserSetsIt() throws Exception {
    Tracing tracing = new Tracing();
    store.outbox().traceWith(tracing);
    try {
      assertThat(forward(tracing, HEADERS)).isEqualTo(HEADERS);

      GlobalOpenTelemetry.set(recorder.sdk);
      tracing.intercept(message(HEADERS), message -> {});

      assertThat(recorder.spans()).extracting(SpanData::getName).containsExactly("process in");
    } finally {
      GlobalOpenTelemetry.resetForTest();
    }
  }

  @Test
  void readsAnyHeaderThatThePropagatorKnows() throws Exception {
    recorder = new Recorder(TextMapPropagator.composite(W3C, W3CBaggagePropagator.getInstance()));
    List<String> tenants = new ArrayList<>();

    process(
        Map.of("TraceParent", HEADERS.get("traceparent"), "baggage", "tenant=7"),
        message -> tenants.add(Baggage.current().getEntryValue("tenant")));

    assertThat(recorder.span("process in").getParentSpanId()).isEqualTo(SENDER);
    assertThat(tenants).containsExactly("7");
  }

  @Test
  void returnsOnlyWellFormedHeadersThatMailroomCarries() {
    TextMapPropagator odd =
        new TextMapPropagator() {
          @Override
          public Collection<String> fields() {
            return List.of("b3", "tracestate", X_RAY);
          }

          @Override
          public <C> void inject(Context context, C carrier, TextMapSetter<C> setter) {
            fields().forEach(name -> setter.set(carrier, name, "two\nlines"));
          }

          @Override
          public <C> Context extract(Context context, C carrier, TextMapGetter<C> getter) {
            return context;
          }
        };
    recorder = new Recorder(TextMapPropagator.composite(W3C, odd));

    assertThat(recorder.tracing.publishing("out", List.of(), "1"))
        .isEqualTo(Map.of("traceparent", recorder.traceparent("send out")));
  }

  @Test
  void aBrokenPropagatorFailsNoMessage() throws Exception {
    TextMapPropagator broken =
        new XRayPropagator() {
          @Override
          public <C> void inject(Context context, C carrier, TextMapSetter<C> setter) {
            throw new IllegalStateException();
          }

          @Override
          public <C> Context extract(Context context, C carrier, TextMapGetter<C> getter) {
            throw new NoSuchMethodError();
          }
        };
    recorder = new Recorder(broken);
    store.outbox().traceWith(recorder.tracing);

    assertThat(forward(recorder.tracing, HEADERS)).isEqualTo(HEADERS);
  }

  static Stream<Arguments> failures() {
    return Stream.of(
        Arguments.of(new IOException("secret"), IOException.class),
        Arguments.of(new StackOverflowError("secret"), StackOverflowError.class),
        Arguments.of(new Outage("secret"), Outage.class),
        Arguments.of(new CompletionException(new Reject("secret")), Reject.class),
        Arguments.of(new Reject("secret", new RetryAfter(Duration.ZERO)), Reject.class));
  }

  @ParameterizedTest
  @MethodSource("failures")
  void recordsTheClassOfAFailureButNotItsText(Throwable thrown, Class<?> type) {
    processAndThrow(thrown);

    assertThat(recorder.span("process in").getStatus()).isEqualTo(StatusData.error());
    assertThat(recorder.attributes("process in")).containsEntry("error.type", type.getName());
    assertThat(recorder.span("process in").toString()).doesNotContain("secret");
  }

  static Stream<Object> postponements() {
    return Stream.of(
        new RetryAfter(Duration.ZERO),
        new Throttled(Duration.ZERO),
        new CompletionException(new Throttled(Duration.ZERO)),
        new RunAgain(Duration.ZERO));
  }

  @ParameterizedTest
  @MethodSource("postponements")
  void aRunThatIsPostponedIsNoError(Throwable thrown) {
    processAndThrow(thrown);

    assertThat(recorder.span("process in").getStatus()).isEqualTo(StatusData.unset());
    assertThat(recorder.attributes("process in")).doesNotContainKey("error.type");
  }

  @ParameterizedTest
  @CsvSource({"sqs,aws_sqs", "sns,aws.sns", "stream,redis", "collection,mongodb", "kafka,kafka"})
  void namesTheSystemAndThePhysicalDestination(String kind, String system) throws Exception {
    Address address = new Address(kind, "physical", null, null);
    Message message = message(Map.of()).toBuilder().origin(new Origin(address, "group")).build();

    recorder.tracing.intercept(message, one -> {});
    recorder.tracing.publishing("out", List.of(address), "1");

    assertThat(recorder.attributes("send physical")).containsEntry("messaging.system", system);
    assertThat(recorder.attributes("process physical"))
        .containsEntry("messaging.system", system)
        .containsEntry("messaging.consumer.group.name", "group");
  }

  @Test
  void namesTheTopicUnlessThereIsExactlyOneDestination() {
    var queues = Stream.of("a", "b").map(name -> new Address("sqs", name, null, null)).toList();

    recorder.tracing.publishing("both", queues, "1");
    recorder.tracing.publishing("memory", List.of(), "2");

    assertThat(recorder.attributes("send both")).containsEntry("messaging.system", "aws_sqs");
    assertThat(recorder.attributes("send memory")).containsEntry("messaging.system", "mailroom");
  }

  private static Message message(Map<String, String> headers) {
    return Message.builder("in", "1", "secret").attributes(headers).build();
  }

  private void process(Map<String, String> headers, MessageIterator iterator) throws Exception {
    recorder.tracing.intercept(message(headers), iterator);
  }

  private void processAndThrow(Throwable thrown) {
    MessageIterator failing =
        message -> {
          if (thrown instanceof Error error) {
            throw error;
          }
          throw (Exception) thrown;
        };
    assertThatThrownBy(() -> process(HEADERS, failing)).isSameAs(thrown);
  }

  private Stream<String> links() {
    return recorder.span("process in").getLinks().stream()
        .map(link -> link.getSpanContext().getSpanId());
  }

  /** Returns the headers of what an inbox publishes for a message with these headers. */
  private Map<String, String> forward(Tracing tracing, Map<String, String> headers)
      throws Exception {
    Destination destination = new Destination();
    store.outbox().addTopic("out", destination);
    tracing.intercept(message(headers), store.inbox("w", (message, tx) -> tx.publish("out", "x")));
    store.outbox().flush();
    Map<String, String> sent = new HashMap<>(destination.messages().get(0).attributes());
    sent.keySet().removeIf(name -> name.startsWith("mailroom."));
    return sent;
  }
}
