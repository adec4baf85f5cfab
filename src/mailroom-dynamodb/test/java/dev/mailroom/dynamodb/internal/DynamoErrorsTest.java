package dev.mailroom.dynamodb.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.dynamodb.TargetTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.services.dynamodb.model.CancellationReason;
import software.amazon.awssdk.services.dynamodb.model.DynamoDbException;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;

class DynamoErrorsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "KMS key disabled error: com.amazonaws.services.kms.model.DisabledException: the key is disabled.",
        "KMS validation error: com.amazonaws.services.kms.model.KMSInvalidStateException: pending deletion",
        "One or more parameter values were invalid: the KMS key was not found",
        "Something that DynamoDB has not said before"
      })
  void takesAnInvalidRequestForAnOutageUnlessItIsAboutAnItem(String text) {
    assertThat(translations(text)).allMatch(Outage.class::isInstance);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "One or more parameter values were invalid.",
        "The update expression attempted to update the secondary index key beyond allowed size limits.",
        "An operand in the update expression has an incorrect data type.",
        "Item size to update has exceeded the maximum allowed size.",
        "Number overflow. Attempting to store a number with magnitude larger than supported range.",
        "Type mismatch for attribute to update.",
        "Nesting Levels have exceeded supported limits.",
        "The document path provided in the update expression is invalid for update.",
        "The provided expression refers to an attribute that does not exist in the item.",
        "The provided key element does not match the schema",
        "Transaction request cannot be larger than 4 MB"
      })
  void blamesTheMessageForWhatIsAboutAnItem(String text) {
    assertThat(translations(text)).allMatch(Reject.class::isInstance);
  }

  @Test
  void refusesATargetTableInAnotherRegion() {
    String arn = "arn:aws:dynamodb:%s:123456789012:table/t";
    assertThatThrownBy(
            () ->
                DynamoStore.open(
                    arn.replace("%s", "eu-west-1"),
                    Map.of("stock", new TargetTable(arn.replace("%s", "us-east-1"), "sku"))))
        .hasMessageContaining("a transaction cannot span regions");
  }

  /** As the error of a whole request, and as the reason of a cancelled transaction. */
  private static List<RuntimeException> translations(String text) {
    return Stream.of(
            DynamoDbException.builder()
                .message(text)
                .awsErrorDetails(
                    AwsErrorDetails.builder()
                        .errorCode("ValidationException")
                        .errorMessage(text)
                        .build())
                .build(),
            TransactionCanceledException.builder()
                .cancellationReasons(
                    CancellationReason.builder().code("ValidationError").message(text).build())
                .build())
        .map(error -> DynamoErrors.translate("t", error))
        .toList();
  }
}
