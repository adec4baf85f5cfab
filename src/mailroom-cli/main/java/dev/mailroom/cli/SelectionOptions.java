package dev.mailroom.cli;

import dev.mailroom.config.ConfigException;
import dev.mailroom.config.internal.Wiring;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Selection;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options by which the {@code failed} commands pick dead letters. */
final class SelectionOptions {
  @Option(names = "--worker", paramLabel = "NAME", description = "Only this worker's.")
  @Nullable String worker;

  @Option(names = "--id", paramLabel = "ID", description = "Only the message with this id or key.")
  @Nullable String id;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Only those whose reason holds this text.")
  @Nullable String reason;

  @Option(
      names = "--cause",
      paramLabel = "ID",
      description = "Only those with this cause, as `failed list --summary` names it.")
  @Nullable String cause;

  @Option(
      names = "--body",
      paramLabel = "TEXT",
      description = "Only those that mention this text, as `find` looks for it.")
  @Nullable String body;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = Time.class,
      description = "From this time: 2027-01-31T09:00:00Z, or 2h for that long ago.")
  Instant since = Instant.EPOCH;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = Time.class,
      description = "Before this time.")
  Instant until = Instant.MAX;

  @Option(
      names = "--dlq",
      paramLabel = "TOPIC",
      description = "Use the dead-letter queue of this topic's SQS queue, in place of the store.")
  @Nullable String dlq;

  @Option(
      names = "--channel",
      paramLabel = "NAME",
      description = "With --dlq: the channel, if the topic has a queue for each.")
  @Nullable String channel;

  Selection selection() {
    return new Selection(worker, id, reason, cause, body, since, until);
  }

  FailedMessages open(Wiring wiring) {
    if (dlq == null ? channel != null : worker != null) {
      throw new ConfigException("--channel goes with --dlq, and --worker without it");
    }
    Deployment deployment = new ConfigDeployment(wiring);
    return dlq == null
        ? FailedMessages.inStore(deployment)
        : FailedMessages.inQueue(deployment, dlq, channel);
  }

  static final class Time implements ITypeConverter<Instant> {
    @Override
    public Instant convert(String text) {
      try {
        return Text.duration(text)
            .map(Instant.now()::minus)
            .orElseGet(() -> OffsetDateTime.parse(text).toInstant());
      } catch (DateTimeParseException e) {
        throw new TypeConversionException(
            "give a time with its zone, such as 2027-01-31T09:00:00Z, or an age such as 2h");
      }
    }
  }
}
