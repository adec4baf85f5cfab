package dev.mailroom.spring.internal;

import dev.mailroom.internal.aws.Aws;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.sqs.SqsConfig;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.awscore.client.builder.AwsSyncClientBuilder;
import software.amazon.awssdk.regions.providers.AwsRegionProvider;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.utils.SdkAutoCloseable;

/**
 * Reaches AWS with the application's own clients, or else with clients that it makes and closes.
 */
public final class AwsClients implements Broker, AutoCloseable {
  /** All queues of a region share a client, which opens connections only as it needs them. */
  private static final int CONNECTIONS = 1000;

  private static final Duration LONGEST_POLL = Duration.ofSeconds(20);

  private final ApplicationContext beans;
  private final MailroomProperties.Aws settings;
  private final Map<Optional<String>, SqsClient> byRegion = new ConcurrentHashMap<>();

  private final List<SdkAutoCloseable> made = new CopyOnWriteArrayList<>();

  public AwsClients(ApplicationContext beans, MailroomProperties.Aws settings) {
    this.beans = beans;
    this.settings = settings;
  }

  @Override
  public SqsConfig.Builder queue(String queue) {
    SqsConfig.Builder config = SqsConfig.forQueue(queue);
    Optional<String> region = config.build().region();
    return config.client(
        beans
            .getBeanProvider(SqsClient.class)
            .getIfAvailable(
                () ->
                    byRegion.computeIfAbsent(
                        region, same -> make("sqs", SqsClient.builder(), region))));
  }

  /** Builds a client that closes with this object. A region from a URL or an ARN comes first. */
  public <B extends AwsClientBuilder<B, C> & AwsSyncClientBuilder<B, C>, C extends SdkAutoCloseable>
      C make(String service, B builder, Optional<String> region) {
    beans.getBeanProvider(AwsCredentialsProvider.class).ifAvailable(builder::credentialsProvider);
    endpoint(service).ifPresent(builder::endpointOverride);
    C client =
        builder
            .region(Aws.region(region.or(this::applicationsRegion)))
            .httpClientBuilder(Aws.http(LONGEST_POLL.plus(Aws.TIMEOUT)).maxConnections(CONNECTIONS))
            .build();
    made.add(client);
    return client;
  }

  /** An application that has pointed Spring Cloud AWS at an emulator must not reach AWS here. */
  private Optional<URI> endpoint(String service) {
    Environment properties = beans.getEnvironment();
    return Stream.of(
            settings.endpoint(),
            properties.getProperty("spring.cloud.aws." + service + ".endpoint"),
            properties.getProperty("spring.cloud.aws.endpoint"))
        .filter(StringUtils::hasText)
        .findFirst()
        .map(URI::create);
  }

  private Optional<String> applicationsRegion() {
    return Optional.ofNullable(settings.region())
        .filter(StringUtils::hasText)
        .or(
            () ->
                Optional.ofNullable(beans.getBeanProvider(AwsRegionProvider.class).getIfAvailable())
                    .map(provider -> provider.getRegion().id()));
  }

  @Override
  public void close() {
    made.forEach(SdkAutoCloseable::close);
  }
}
