package dev.mailroom.sqs;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Source;
import dev.mailroom.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;
import software.amazon.awssdk.services.sqs.model.QueueDoesNotExistException;

/** One queue and the client that reaches it. It asks SQS nothing until it is first used. */
public final class SqsQueue implements AutoCloseable {
  private static final int CONNECTIONS = 80;

  final SqsConfig config;
  final SqsClient client;

  /** Set on each request, so that it holds for a caller's own client too. */
  final AwsRequestOverrideConfiguration deadline;

  private volatile @Nullable String url;

  public SqsQueue(SqsConfig config) {
    this.config = config;
    this.client = config.client == null ? newClient(config) : config.client;
    this.deadline = deadline(config.requestTimeout);
    this.url = config.queue.url();
  }

  public Source source() {
    return new SqsSource(this);
  }

  public Publisher publisher() {
    return new SqsPublisher(this);
  }

  /** Throws an {@link Outage} that names the cause unless the queue exists and answers. */
  public void verify() {
    try {
      client.getQueueAttributes(
          request ->
              request
                  .queueUrl(url())
                  .attributeNames(QueueAttributeName.QUEUE_ARN)
                  .overrideConfiguration(deadline));
    } catch (SdkException e) {
      throw new Outage(explain(e), e);
    }
  }

  String url() {
    String known = url;
    if (known == null) {
      known =
          client
              .getQueueUrl(
                  request ->
                      request
                          .queueName(config.queue.name())
                          .queueOwnerAWSAccountId(config.queue.account())
                          .overrideConfiguration(deadline))
              .queueUrl();
      url = known;
    }
    return known;
  }

  String explain(SdkException error) {
    String queue = "the SQS queue \"" + config.queue.name() + "\"";
    if (error instanceof QueueDoesNotExistException) {
      return queue + " does not exist; create it, or check its name, region and account";
    }
    if (Text.firstLine(error).startsWith("Unable to load credentials")) {
      return "found no AWS credentials for " + queue + "; set AWS_PROFILE, or give the task a role";
    }
    return "cannot use " + queue + ": " + Text.firstLine(error);
  }

  /** Closes the client, unless it is the caller's. */
  @Override
  public void close() {
    if (config.client == null) {
      client.close();
    }
  }

  static AwsRequestOverrideConfiguration deadline(Duration timeout) {
    return AwsRequestOverrideConfiguration.builder().apiCallTimeout(timeout).build();
  }

  private static SqsClient newClient(SqsConfig config) {
    return SqsClient.builder()
        .region(config.region().map(Region::of).orElseGet(SqsQueue::defaultRegion))
        .httpClientBuilder(
            Apache5HttpClient.builder()
                .maxConnections(CONNECTIONS)
                .socketTimeout(config.waitTime.plus(config.requestTimeout)))
        .build();
  }

  private static Region defaultRegion() {
    try {
      return new DefaultAwsRegionProviderChain().getRegion();
    } catch (SdkClientException noneIsSet) {
      return Region.EU_WEST_1;
    }
  }
}
