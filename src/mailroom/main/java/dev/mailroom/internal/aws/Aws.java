package dev.mailroom.internal.aws;

import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.client.config.ClientOverrideConfiguration;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;

/** The defaults of the AWS clients that Mailroom makes, and the wording of their errors. */
public final class Aws {
  /** How long a request may take, with the SDK's retries. */
  public static final Duration TIMEOUT = Duration.ofSeconds(10);

  private static final int CONNECTIONS = 100;
  private static final Set<String> BAD_CREDENTIALS =
      Set.of(
          "InvalidClientTokenId",
          "UnrecognizedClientException",
          "SignatureDoesNotMatch",
          "InvalidSignatureException",
          "ExpiredToken",
          "ExpiredTokenException");

  /** The SDK lists what each of its providers of credentials has said. */
  private static final Pattern PROVIDERS_CAUSE =
      Pattern.compile(
          "(?s)(?:\\[|, )(?:WebIdentityToken|Profile|Container)\\w*Provider\\(.*?\\): (.*?)(?=, \\w+CredentialsProvider\\(|]$)");

  private static final Pattern NOT_SET_UP =
      Pattern.compile(
          "Either the environment variable|Profile file contained no credentials|Cannot fetch credentials from container");

  /** The SDK would start five threads for each client to time its requests, and keep them. */
  private static final ScheduledThreadPoolExecutor DEADLINES =
      new ScheduledThreadPoolExecutor(1, Daemons.factory("aws-deadlines", Thread::new));

  static {
    DEADLINES.setRemoveOnCancelPolicy(true);
    DEADLINES.setKeepAliveTime(1, TimeUnit.MINUTES);
    DEADLINES.allowCoreThreadTimeOut(true);
  }

  private Aws() {}

  /** The region in an ARN. A name cannot hold a colon, and so has none. */
  public static Optional<String> regionOf(String nameOrArn) {
    return Stream.of(nameOrArn.split(":")).skip(3).findFirst().filter(region -> !region.isEmpty());
  }

  /** The given region, else the SDK's, else eu-west-1. */
  public static Region region(Optional<String> given) {
    try {
      return given.map(Region::of).orElseGet(() -> new DefaultAwsRegionProviderChain().getRegion());
    } catch (SdkClientException noneIsSet) {
      return Region.EU_WEST_1;
    }
  }

  public static Apache5HttpClient.Builder http(Duration readTimeout) {
    return Apache5HttpClient.builder().maxConnections(CONNECTIONS).socketTimeout(readTimeout);
  }

  /** Makes a client time its requests on the thread that all of Mailroom's clients share. */
  public static void shareTimer(ClientOverrideConfiguration.Builder client) {
    client.scheduledExecutorService(DEADLINES);
  }

  /** Set on each request, so that it holds for a caller's own client too. */
  public static AwsRequestOverrideConfiguration deadline(Duration timeout) {
    return AwsRequestOverrideConfiguration.builder().apiCallTimeout(timeout).build();
  }

  /** One line on why a resource, such as "the SQS queue orders", could not be used. */
  public static String explain(String resource, SdkException error) {
    if (Text.firstLine(error).startsWith("Unable to load credentials")) {
      String said = String.valueOf(error.getMessage()).replaceFirst("(?s)^.*?\\) : (?=\\[)", "");
      for (MatchResult provider : PROVIDERS_CAUSE.matcher(said).results().toList()) {
        String cause = provider.group(1).lines().findFirst().orElse("");
        if (!NOT_SET_UP.matcher(cause).lookingAt()) {
          return "cannot load the AWS credentials for " + resource + ": " + Text.oneLine(cause);
        }
      }
      return "found no AWS credentials for %s; set AWS_PROFILE, or give the task a role"
          .formatted(resource);
    }
    if (error instanceof AwsServiceException service && service.awsErrorDetails() != null) {
      String code = String.valueOf(service.awsErrorDetails().errorCode());
      if (BAD_CREDENTIALS.contains(code)) {
        return "AWS refused the credentials for " + resource + " (" + code + ")";
      }
    }
    return "cannot use " + resource + ": " + Text.firstLine(error);
  }
}
