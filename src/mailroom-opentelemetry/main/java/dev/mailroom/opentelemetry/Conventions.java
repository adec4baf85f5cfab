package dev.mailroom.opentelemetry;

import dev.mailroom.Message;
import dev.mailroom.RetryAfter;
import dev.mailroom.Throttled;
import dev.mailroom.internal.Causes;
import dev.mailroom.internal.RunAgain;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Origin;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import java.util.List;
import java.util.Map;

/** Names and describes spans by OpenTelemetry's semantic conventions for messaging. */
final class Conventions {
  private static final String SCOPE = "dev.mailroom";

  /** The {@code messaging.system} of each kind of address. Any other kind is its own system. */
  private static final Map<String, String> SYSTEMS =
      Map.of("sqs", "aws_sqs", "sns", "aws.sns", "stream", "redis", "collection", "mongodb");

  private Conventions() {}

  static SpanBuilder process(OpenTelemetry telemetry, Message message) {
    List<Address> source = message.origin().map(Origin::address).stream().toList();
    SpanBuilder span = span(telemetry, "process", message.topic(), source, message.id());
    message
        .origin()
        .map(Origin::channel)
        .or(message::channel)
        .ifPresent(group -> span.setAttribute("messaging.consumer.group.name", group));
    return span.setSpanKind(SpanKind.CONSUMER);
  }

  static SpanBuilder send(
      OpenTelemetry telemetry, String topic, List<Address> destinations, String messageId) {
    return span(telemetry, "send", topic, destinations, messageId).setSpanKind(SpanKind.PRODUCER);
  }

  private static SpanBuilder span(
      OpenTelemetry telemetry,
      String operation,
      String topic,
      List<Address> addresses,
      String messageId) {
    String destination = addresses.size() == 1 ? addresses.get(0).name() : topic;
    String kind = addresses.isEmpty() ? "mailroom" : addresses.get(0).kind();
    return telemetry
        .getTracer(SCOPE)
        .spanBuilder(operation + " " + destination)
        .setAttribute("messaging.system", SYSTEMS.getOrDefault(kind, kind))
        .setAttribute("messaging.operation.name", operation)
        .setAttribute("messaging.operation.type", operation)
        .setAttribute("messaging.destination.name", destination)
        .setAttribute("messaging.message.id", messageId);
  }

  /** Marks the span as failed, unless the run only asked to be repeated later. */
  static void recordFailure(Span span, Throwable thrown) {
    Throwable failure = Causes.kindOf(thrown);
    boolean isRunAgain = Causes.of(thrown).anyMatch(RunAgain.class::isInstance);
    if (!isRunAgain && !(failure instanceof RetryAfter) && !(failure instanceof Throttled)) {
      span.setStatus(StatusCode.ERROR).setAttribute("error.type", failure.getClass().getName());
    }
  }
}
