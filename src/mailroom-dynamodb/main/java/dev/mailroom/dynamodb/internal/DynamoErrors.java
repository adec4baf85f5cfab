package dev.mailroom.dynamodb.internal;

import static java.util.Objects.requireNonNullElse;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.aws.Aws;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.AbortedException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.dynamodb.model.DynamoDbException;
import software.amazon.awssdk.services.dynamodb.model.ResourceNotFoundException;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;

/**
 * Decides whether a DynamoDB error is the message's fault or an outage. DynamoDB also calls a
 * request invalid when the table's KMS key is disabled, so the message is blamed only for error
 * texts that are known to be about an item.
 */
public final class DynamoErrors {
  public static final String CONDITION_FAILED = "ConditionalCheckFailed";
  static final String CONFLICT = "TransactionConflict";

  private static final Set<String> INVALID =
      Set.of("ValidationError", "ItemCollectionSizeLimitExceeded");
  private static final Set<String> INVALID_REQUEST =
      Set.of("ValidationException", "ItemCollectionSizeLimitExceededException");

  /** The error codes for credentials that are wrong or lack a permission. */
  private static final Pattern REFUSALS =
      Pattern.compile("AccessDenied|UnrecognizedClient|Token|Signature");

  /** Maps error texts to the reason that is reported. DynamoDB's own text may quote an item. */
  private static final List<Map.Entry<Pattern, String>> FAULTS =
      List.of(
          fault(
              "larger than 4 ?MB|exceed 4 ?MB|Transaction (request|payload) size",
              "they pass 4 MB together"),
          fault(
              "Item size|Collection size exceeded|Nesting Levels|Expression size",
              "an item would be too large or too deep"),
          fault(
              "Number (overflow|underflow)|38 significant digits|converted to a numeric value",
              "a number is out of its range"),
          fault("multiple operations on one item", "two of them are on one item"),
          fault(
              "key element does not match|Type mismatch|secondary index key|Size of hashkey|size of all range keys|key attribute|Size limit exceeded for Index Key|Missing the key",
              "a key of the table or of an index has the wrong type or size, or is empty"),
          fault(
              "incorrect data type|document path provided|attribute that does not exist|set +may not be empty|contains duplicates|Empty attribute name|parameter values (were|are) invalid",
              "a value does not fit its item"));

  private DynamoErrors() {}

  private static Map.Entry<Pattern, String> fault(String texts, String reason) {
    return Map.entry(Pattern.compile(texts, Pattern.CASE_INSENSITIVE), reason);
  }

  /** Returns whether another writer cancelled the transaction, so that a retry may succeed. */
  public static boolean isRace(List<String> reasons) {
    return Collections.disjoint(reasons, INVALID)
        && (reasons.contains(CONDITION_FAILED) || reasons.contains(CONFLICT));
  }

  /** Returns whether throttling cancelled the transaction. The SDK does not retry that case. */
  public static boolean isThrottling(List<String> reasons) {
    return reasons.contains("ThrottlingError") || reasons.contains("ProvisionedThroughputExceeded");
  }

  public static RuntimeException translate(String table, SdkException error) {
    return validationErrors(error)
        .filter(text -> !text.contains("KMS"))
        .flatMap(text -> FAULTS.stream().filter(fault -> fault.getKey().matcher(text).find()))
        .findFirst()
        .<RuntimeException>map(
            fault -> new Reject("DynamoDB refused the writes: " + fault.getValue(), error))
        .orElseGet(() -> outage(table, error));
  }

  /**
   * Translates the error of a transaction that has the user's own actions, on these tables. Such an
   * action can be invalid in any way, such as by a wrong expression.
   */
  static RuntimeException translateForUser(List<String> tables, SdkException error) {
    RuntimeException known = translate(String.join("\" or \"", tables), error);
    return known instanceof Outage && isInvalid(error)
        ? new Reject(
            "DynamoDB calls one of the actions invalid, and the error's cause says why", error)
        : known;
  }

  /** Returns whether DynamoDB refused the request for what it holds. */
  public static boolean isInvalid(SdkException error) {
    return validationErrors(error).anyMatch(text -> !text.contains("KMS"));
  }

  /** Returns whether a request of the user's own failed for a reason that is not in the request. */
  static boolean isOutageForUser(DynamoDbException error) {
    return error.statusCode() >= 500
        || error.isThrottlingException()
        || error instanceof ResourceNotFoundException
        || (error.awsErrorDetails() != null
            && REFUSALS.matcher(String.valueOf(error.awsErrorDetails().errorCode())).find())
        || validationErrors(error).anyMatch(text -> text.contains("KMS"));
  }

  /** Returns the texts in which DynamoDB calls the request invalid. */
  private static Stream<String> validationErrors(SdkException error) {
    if (error instanceof TransactionCanceledException cancelled) {
      return cancelled.cancellationReasons().stream()
          .filter(reason -> INVALID.contains(String.valueOf(reason.code())))
          .map(reason -> requireNonNullElse(reason.message(), "parameter values were invalid"));
    }
    boolean isInvalid =
        error instanceof AwsServiceException service
            && service.awsErrorDetails() != null
            && INVALID_REQUEST.contains(String.valueOf(service.awsErrorDetails().errorCode()));
    return isInvalid ? Stream.of(String.valueOf(error.getMessage())) : Stream.empty();
  }

  public static RuntimeException outage(String table, SdkException error) {
    if (error instanceof AbortedException) {
      return new CancellationException("interrupted while waiting for DynamoDB");
    }
    String resource = "the DynamoDB table \"" + table + "\"";
    if (error instanceof ResourceNotFoundException) {
      return new Outage(
          resource + " does not exist; create it, or check its name and region", error);
    }
    if (isInvalid(error)) {
      String reason = "it calls a request invalid, for a reason that Mailroom does not know";
      return new Outage("cannot use " + resource + ": " + reason, error);
    }
    return new Outage(Aws.explain(resource, error), error);
  }

  /** Returns the cancellation code of each action of the transaction, in order. */
  public static List<String> reasons(TransactionCanceledException cancelled) {
    return cancelled.cancellationReasons().stream()
        .map(reason -> String.valueOf(reason.code()))
        .toList();
  }
}
