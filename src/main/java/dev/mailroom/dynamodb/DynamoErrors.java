package dev.mailroom.dynamodb;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.aws.Aws;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.AbortedException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.dynamodb.model.ResourceNotFoundException;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;

/** Tells a message's own fault, which DynamoDB calls invalid, from an outage, which is all else. */
final class DynamoErrors {
  static final String CONDITION_FAILED = "ConditionalCheckFailed";
  private static final Set<String> INVALID =
      Set.of("ValidationError", "ItemCollectionSizeLimitExceeded");

  private DynamoErrors() {}

  /** Whether another writer cancelled the transaction, so that a fresh read may get it through. */
  static boolean isRace(List<String> reasons) {
    return Collections.disjoint(reasons, INVALID)
        && (reasons.contains(CONDITION_FAILED) || reasons.contains("TransactionConflict"));
  }

  /** The SDK does not retry this inside a cancellation. */
  static boolean isThrottling(List<String> reasons) {
    return reasons.contains("ThrottlingError") || reasons.contains("ProvisionedThroughputExceeded");
  }

  static RuntimeException translate(String table, SdkException error) {
    boolean invalid =
        error instanceof TransactionCanceledException cancelled
            ? !Collections.disjoint(reasons(cancelled), INVALID)
            : code(error).equals("ValidationException");
    return invalid
        ? new Reject(
            "DynamoDB refused the writes: a key has the wrong type for its table, or they pass 4 MB",
            error)
        : outage(table, error);
  }

  static RuntimeException outage(String table, SdkException error) {
    if (error instanceof AbortedException) {
      return new CancellationException("interrupted while waiting for DynamoDB");
    }
    String resource = "the DynamoDB table \"" + table + "\"";
    if (error instanceof ResourceNotFoundException) {
      return new Outage(
          resource + " does not exist; create it, or check its name and region", error);
    }
    return new Outage(Aws.explain(resource, error), error);
  }

  /** One code for each action of the transaction, in order. */
  static List<String> reasons(TransactionCanceledException cancelled) {
    return cancelled.cancellationReasons().stream()
        .map(reason -> String.valueOf(reason.code()))
        .toList();
  }

  private static String code(SdkException error) {
    return (error instanceof AwsServiceException service && service.awsErrorDetails() != null)
        ? String.valueOf(service.awsErrorDetails().errorCode())
        : "";
  }
}
