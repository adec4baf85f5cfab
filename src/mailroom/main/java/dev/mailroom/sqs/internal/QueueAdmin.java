package dev.mailroom.sqs.internal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.Outage;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.aws.Aws;
import dev.mailroom.spi.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.sqs.model.CreateQueueRequest;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;
import software.amazon.awssdk.services.sqs.model.QueueDoesNotExistException;
import software.amazon.awssdk.services.sts.StsClient;

/** Makes a queue, and reads its settings. */
public record QueueAdmin(QueueClient queue) {
  private static final Duration LONGEST_RETENTION = Duration.ofDays(14);
  private static final Duration USUAL_RETENTION = Duration.ofDays(4);

  /** Creates the queue unless it exists, and returns a line that says which. */
  public String create() {
    String name = queue.config.queueName();
    try {
      queue.verify();
      return "the queue " + name + " exists";
    } catch (Outage e) {
      if (!(e.getCause() instanceof QueueDoesNotExistException)) {
        throw e;
      }
    }
    checkIsInOwnAccount();
    Map<QueueAttributeName, String> settings = new HashMap<>();
    settings.put(QueueAttributeName.MESSAGE_RETENTION_PERIOD, "" + LONGEST_RETENTION.toSeconds());
    if (queue.name.isFifo()) {
      settings.put(QueueAttributeName.FIFO_QUEUE, "true");
    }
    var request = CreateQueueRequest.builder().queueName(name).attributes(settings);
    request.overrideConfiguration(queue.deadline);
    queue.call(() -> queue.client.createQueue(request.build()));
    return "made the queue " + name;
  }

  /** SQS makes a queue in the caller's account, whichever one a URL or an ARN names. */
  private void checkIsInOwnAccount() {
    String stated = queue.name.statedAccount();
    if (stated == null) {
      return;
    }
    String cannot =
        "cannot make the queue %s in the account %s: ".formatted(queue.config.queueName(), stated);
    String own;
    try {
      own = ownAccount();
    } catch (Outage e) {
      String fix = "make it yourself, or give its name alone";
      throw new Outage(cannot + "STS does not tell whether that is yours; " + fix, e);
    }
    if (!own.equals(stated)) {
      String fix = "its owner must make it, and grant you access";
      throw new Outage(cannot + "these credentials are those of " + own + "; " + fix);
    }
  }

  /** Asks STS, or the client's own endpoint if that is an emulator's. */
  private String ownAccount() {
    var sqs = queue.client.serviceClientConfiguration();
    var builder = StsClient.builder().httpClientBuilder(Aws.http(Aws.TIMEOUT));
    builder.region(sqs.region()).credentialsProvider(sqs.credentialsProvider());
    sqs.endpointOverride().ifPresent(builder::endpointOverride);
    var deadline = Aws.deadline(Aws.TIMEOUT);
    try (StsClient sts = builder.build()) {
      return sts.getCallerIdentity(request -> request.overrideConfiguration(deadline)).account();
    } catch (SdkException e) {
      throw new Outage(Aws.explain("STS", e), e);
    }
  }

  public List<String> warnings() {
    Map<QueueAttributeName, String> settings = queue.attributes(QueueAttributeName.ALL);
    List<String> warnings = new ArrayList<>();
    JsonNode count = redrivePolicy(settings).path("maxReceiveCount");
    if (!count.isMissingNode()) {
      Transport.lowDeliveryLimitWarning("its redrive policy's maxReceiveCount", count.asInt())
          .ifPresent(warnings::add);
    }
    String retention = settings.get(QueueAttributeName.MESSAGE_RETENTION_PERIOD);
    if (retention != null && Long.parseLong(retention) < USUAL_RETENTION.toSeconds()) {
      warnings.add(
          "it drops messages after %s s, so a longer outage loses them; raise its retention to 14 days"
              .formatted(retention));
    }
    if ("true".equals(settings.get(QueueAttributeName.CONTENT_BASED_DEDUPLICATION))) {
      warnings.add(
          "it has content-based deduplication, so of two equal bodies within 5 minutes it may drop one");
    }
    if (queue.config.visibilityTimeout().toSeconds() < 5) {
      warnings.add(
          "visibilityTimeout is under 5 s, so one slow request lets another replica run a message again");
    }
    String name = queue.config.queueName();
    return warnings.stream().map(warning -> "the queue " + name + ": " + warning).toList();
  }

  /** The queue that its redrive policy names. */
  Optional<SqsDeadLetters> deadLetters() {
    Map<QueueAttributeName, String> settings = queue.attributes(QueueAttributeName.ALL);
    String arn = redrivePolicy(settings).path("deadLetterTargetArn").asText();
    String own = settings.getOrDefault(QueueAttributeName.QUEUE_ARN, "");
    return arn.isEmpty() ? Optional.empty() : Optional.of(new SqsDeadLetters(queue, own, arn));
  }

  private static JsonNode redrivePolicy(Map<QueueAttributeName, String> settings) {
    return Json.tree(settings.getOrDefault(QueueAttributeName.REDRIVE_POLICY, "{}"));
  }
}
