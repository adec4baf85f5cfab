package dev.mailroom.spring;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.SECONDS;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * The properties under {@code mailroom}. An unknown one stops the start.
 *
 * @param store Which store to use. By default, the one whose module is on the class path.
 * @param jsonMapper Which of the application's mappers to use, if it has both.
 * @param failedRetention How long failed messages are kept, such as 30d. By default, for ever.
 * @param relay Whether this process sends the outbox's records and fires its timers.
 * @param readinessProbe Whether the readiness probe fails while a listener is stalled or cannot
 *     read its queue.
 * @param listener The default options of all listeners.
 * @param listeners The options of each topic's listener, which override its annotation.
 * @param topics The topics that are not simply the SQS queue of their name.
 */
@ConfigurationProperties(prefix = "mailroom", ignoreUnknownFields = false)
public record MailroomProperties(
    @Nullable StoreType store,
    @Nullable JsonLibrary jsonMapper,
    @DurationUnit(DAYS) @Nullable Duration failedRetention,
    @DefaultValue("true") boolean relay,
    @DefaultValue("true") boolean readinessProbe,
    @DefaultValue Listener listener,
    @DefaultValue Map<String, Listener> listeners,
    @DefaultValue Map<String, Topic> topics,
    @DefaultValue Console console,
    @DefaultValue Aws aws,
    @DefaultValue Postgres postgres,
    @DefaultValue Mongodb mongodb,
    @DefaultValue Dynamodb dynamodb) {

  /** Where the marks, the outbox and the failed messages are kept. */
  public enum StoreType {
    POSTGRES,
    MONGODB,
    DYNAMODB,
    NONE
  }

  /** The library of a JSON mapper. */
  public enum JsonLibrary {
    JACKSON3,
    JACKSON2
  }

  /** What happens to a message whose event type has no method. */
  public enum Unmatched {
    FAIL,
    IGNORE
  }

  /**
   * The options of a listener. Each is null where it is not set.
   *
   * @param enabled Whether this process reads the queue. The default is true.
   * @param typeField The dotted path of the event type in the body. The default is "type".
   * @param typeAttribute The message attribute that holds the event type, in place of a field.
   * @param unmatched What happens to an event type without a method. By default it fails.
   * @param idField The dotted paths of the field that tells a repeat. The first with a value
   *     counts.
   * @param decode The decoders, in order: base64, gzip, cloudevents, or the name of a Decoder bean.
   * @param concurrency How many messages run at once. The default is 10, or less where the
   *     listeners would take over half of the connection pool.
   * @param rateLimit How many runs may start in a period, such as 5/s or 1000/15m.
   * @param retryDelays The wait before each retry. The default is 1s, 2s and 4s with a store.
   * @param messageTimeout How long one run may take before it is interrupted. The default is 15m.
   * @param batchTimeout How long the messages of one receive may keep their slots. The default is
   *     60s.
   * @param heartbeat Whether waiting and running messages are kept hidden. The default is true.
   * @param logErrorText Whether the log shows the text of exceptions, which may quote a payload.
   * @param visibilityTimeout How long a receive or a heartbeat hides a message. The default is 30s.
   * @param waitTime How long a poll waits for messages. The default is 20s.
   * @param maxMessages The most messages in one receive. The default is 10.
   */
  public record Listener(
      @Nullable Boolean enabled,
      @Nullable String typeField,
      @Nullable String typeAttribute,
      @Nullable Unmatched unmatched,
      @Nullable List<String> idField,
      @Nullable List<String> decode,
      @Nullable Integer concurrency,
      @Nullable String rateLimit,
      @DurationUnit(SECONDS) @Nullable List<Duration> retryDelays,
      @DurationUnit(SECONDS) @Nullable Duration messageTimeout,
      @DurationUnit(SECONDS) @Nullable Duration batchTimeout,
      @Nullable Boolean heartbeat,
      @Nullable Boolean logErrorText,
      @DurationUnit(SECONDS) @Nullable Duration visibilityTimeout,
      @DurationUnit(SECONDS) @Nullable Duration waitTime,
      @Nullable Integer maxMessages) {}

  /**
   * One topic.
   *
   * @param queue The name, URL or ARN of its SQS queue. The default is the topic's name.
   * @param movedFrom The queues that carried the topic before.
   */
  public record Topic(@Nullable String queue, @DefaultValue List<String> movedFrom) {}

  /**
   * The web console, which needs the artifact mailroom-console.
   *
   * @param path Where the application serves it, such as /admin/mailroom. Without one it is off.
   * @param role The role that a user needs. If it is empty, all who reach the path get in.
   * @param readOnly Whether it refuses every action.
   * @param hideBodies Whether it hides bodies, and whatever else can quote one.
   */
  public record Console(
      @Nullable String path,
      @DefaultValue("MAILROOM") String role,
      boolean readOnly,
      boolean hideBodies) {}

  /**
   * The settings of the AWS clients that Mailroom makes, where the application has none.
   *
   * @param region The region. The default is the one that the AWS SDK finds.
   * @param endpoint The endpoint of a local emulator, such as http://localhost:9324.
   */
  public record Aws(@Nullable String region, @Nullable String endpoint) {}

  /**
   * The options of the store in PostgreSQL.
   *
   * @param createTables Whether the start creates Mailroom's missing tables, after your migrations.
   * @param timeout How long to wait for one of Mailroom's own statements.
   */
  public record Postgres(
      @DefaultValue("true") boolean createTables,
      @DefaultValue("30s") @DurationUnit(SECONDS) Duration timeout) {}

  /**
   * The options of the store in MongoDB.
   *
   * @param failed The collection of failed messages.
   */
  public record Mongodb(@DefaultValue("failed") String failed) {}

  /**
   * The options of the store in DynamoDB.
   *
   * @param table The name or ARN of Mailroom's table.
   */
  public record Dynamodb(@Nullable String table) {}
}
