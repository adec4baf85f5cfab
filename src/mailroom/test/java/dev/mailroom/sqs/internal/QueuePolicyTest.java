package dev.mailroom.sqs.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.internal.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueuePolicyTest {
  private static final String TOPIC = "arn:aws:sns:eu-west-1:123456789012:news";
  private static final String QUEUE = "arn:aws:sqs:eu-west-1:123456789012:mail";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      true  | 'Principal': '*', 'Action': 'SQS:*'
      true  | 'Principal': {'AWS': '*'}, 'Action': ['sqs:Send*'], 'Resource': 'arn:aws:sqs:*:*:m?il', 'Condition': {'ArnLike': {'aws:SourceArn': ['a', 'arn:aws:sns:*:123456789012:*']}}
      true  | 'Principal': {'Service': ['sns.amazonaws.com']}, 'Action': '*', 'Condition': {'StringEquals': {'AWS:SourceAccount': '123456789012', 'aws:SourceOrgID': 'o-1'}}
      false | 'Principal': {'AWS': 'arn:aws:iam::123456789012:root'}, 'Action': 'SQS:*'
      false | 'Principal': {'Service': 'events.amazonaws.com'}, 'Action': 'sqs:SendMessage'
      false | 'Principal': '*', 'Action': 'sqs:ReceiveMessage'
      false | 'Principal': '*', 'Action': '*', 'Resource': 'arn:aws:sqs:eu-west-1:123456789012:mail2'
      false | 'Principal': '*', 'Action': '*', 'Condition': {'ArnEquals': {'aws:SourceArn': 'arn:aws:sns:eu-west-1:123456789012:news2'}}
      false | 'Principal': '*', 'Action': '*', 'Condition': {'StringEquals': {'aws:SourceOwner': '999999999999'}}
      """)
  void tellsWhetherTheTopicMaySendAndAddsToWhatIsThere(boolean allows, String statement) {
    QueuePolicy policy = policy("{'Statement': {'Effect': 'Allow', " + statement + "}}");

    assertThat(policy.allows(TOPIC)).isEqualTo(allows);
    QueuePolicy extended = policy(policy.allowing(TOPIC));
    assertThat(extended.allows(TOPIC)).isTrue();
    assertThat(extended.document().at("/Statement/0"))
        .isEqualTo(policy.document().get("Statement"));
  }

  @Test
  void takesOnlyADenyWithoutConditionsForCertain() {
    String deny = "{'Statement': [{'Effect': 'Deny', 'Principal': '*', 'Action': 'sqs:*'%s}]}";

    assertThat(policy(deny.replace("%s", "")).deniesSns()).isTrue();
    assertThat(
            policy(deny.replace("%s", ", 'Condition': {'Bool': {'aws:SecureTransport': false}}"))
                .deniesSns())
        .isFalse();
  }

  private static QueuePolicy policy(String text) {
    return new QueuePolicy(Json.tree(text.replace('\'', '"')), QUEUE);
  }
}
