package dev.mailroom.sqs.internal;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.internal.aws.Aws;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Source;
import dev.mailroom.sqs.SqsConfig;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.GetQueueAttributesRequest;
import software.amazon.awssdk.services.sqs.model.GetQueueUrlRequest;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;
import software.amazon.awssdk.services.sqs.model.QueueDoesNotExistException;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageRequest;

/** One queue and the client that reaches it. It asks SQS nothing until it is first used. */
public final class QueueClient implements AutoCloseable {
  final SqsConfig config;
  public final QueueName name;
  final SqsClient client;
  final AwsRequestOverrideConfiguration deadline;
  final SizeLimit sizeLimit = new SizeLimit(this);
  private volatile @Nullable String url;

  public QueueClient(SqsConfig config) {
    this.config = config;
    this.client = Objects.requireNonNullElseGet(config.client(), () -> newClient(config));
    this.deadline = Aws.deadline(config.requestTimeout());
    this.name = QueueName.parse(config.queue());
    this.url = name.url();
  }

  public Source source() {
    return new SqsSource(this, config.topic());
  }

  public Publisher publisher() {
    return new SqsPublisher(this);
  }

  /** Throws an {@link Outage} that names the cause unless the queue exists and answers. */
  public void verify() {
    attributes(QueueAttributeName.QUEUE_ARN);
  }

  Map<QueueAttributeName, String> attributes(QueueAttributeName... names) {
    var request = GetQueueAttributesRequest.builder().attributeNames(names);
    request.queueUrl(call(this::url)).overrideConfiguration(deadline);
    return call(() -> client.getQueueAttributes(request.build())).attributes();
  }

  /** Makes one receive, with the config's visibility time-out and wait time. */
  List<Message> receive(int max, List<String> attributes, AwsRequestOverrideConfiguration timeout) {
    ReceiveMessageRequest request =
        ReceiveMessageRequest.builder()
            .queueUrl(call(this::url))
            .maxNumberOfMessages(max)
            .visibilityTimeout((int) config.visibilityTimeout().toSeconds())
            .waitTimeSeconds((int) config.waitTime().toSeconds())
            .messageSystemAttributeNamesWithStrings(attributes)
            .messageAttributeNames("All")
            .overrideConfiguration(timeout)
            .build();
    return call(() -> client.receiveMessage(request)).messages();
  }

  Address address() {
    Address stated = config.address();
    if (stated.place() != null) {
      return stated;
    }
    try {
      String region = client.serviceClientConfiguration().region().id();
      return new Address(stated.kind(), stated.name(), region, stated.account());
    } catch (RuntimeException wrappedClientDoesNotTell) {
      return stated;
    }
  }

  <T> T call(Supplier<T> request) {
    try {
      return request.get();
    } catch (SdkException e) {
      throw new Outage(explain(e), e);
    }
  }

  String url() {
    String known = url;
    if (known == null) {
      var request = GetQueueUrlRequest.builder().queueName(name.name());
      request.queueOwnerAWSAccountId(name.account()).overrideConfiguration(deadline);
      known = client.getQueueUrl(request.build()).queueUrl();
      url = known;
    }
    return known;
  }

  String explain(SdkException error) {
    String queue = "the SQS queue \"" + name.name() + "\"";
    if (error instanceof QueueDoesNotExistException) {
      return queue + " does not exist; create it, or check its name, region and account";
    }
    return Aws.explain(queue, error);
  }

  /** Closes the client, unless it is the caller's. */
  @Override
  public void close() {
    if (config.client() == null) {
      client.close();
    }
  }

  private static SqsClient newClient(SqsConfig config) {
    return SqsClient.builder()
        .region(Aws.region(config.region()))
        .overrideConfiguration(Aws::shareTimer)
        .httpClientBuilder(Aws.http(config.waitTime().plus(config.requestTimeout())))
        .build();
  }
}
