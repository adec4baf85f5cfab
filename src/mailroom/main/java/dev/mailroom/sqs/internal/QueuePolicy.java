package dev.mailroom.sqs.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.mailroom.internal.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/**
 * Tells whether a queue's access policy lets an SNS topic send. A condition that is not about the
 * sender counts as met in an Allow and as unmet in a Deny, so a working policy always passes.
 */
record QueuePolicy(JsonNode document, String queueArn) {
  private static final String SNS = "sns.amazonaws.com";
  private static final Pattern SAME =
      Pattern.compile("(?i)(For\\w+:)?(Arn|String)(Equals|Like)(IfExists)?");

  static QueuePolicy of(Map<QueueAttributeName, String> settings) {
    String text = settings.getOrDefault(QueueAttributeName.POLICY, "");
    return new QueuePolicy(
        Json.tree(text.isBlank() ? "{\"Version\": \"2012-10-17\"}" : text),
        settings.getOrDefault(QueueAttributeName.QUEUE_ARN, ""));
  }

  boolean allows(String topicArn) {
    return statements("Allow").anyMatch(statement -> meetsConditions(statement, topicArn));
  }

  boolean deniesSns() {
    return statements("Deny").anyMatch(statement -> !statement.has("Condition"));
  }

  /** Returns the policy's text with one more statement, which lets this topic send. */
  String allowing(String topicArn) {
    ObjectNode copy = document.deepCopy();
    List<JsonNode> earlier = each(document.path("Statement")).toList();
    ObjectNode statement = copy.putArray("Statement").addAll(earlier).addObject();
    statement.put("Effect", "Allow").put("Action", "sqs:SendMessage").put("Resource", queueArn);
    statement.putObject("Principal").put("Service", SNS);
    statement.putObject("Condition").putObject("ArnEquals").put("aws:SourceArn", topicArn);
    return copy.toString();
  }

  /** Returns the statements with this effect that are about SNS sending to this queue. */
  private Stream<JsonNode> statements(String effect) {
    return each(document.path("Statement"))
        .filter(one -> one.path("Effect").asText().equals(effect))
        .filter(one -> coversSns(one.path("Principal")))
        .filter(one -> covers(one.path("Action"), "sqs:SendMessage"))
        .filter(one -> !one.has("Resource") || covers(one.path("Resource"), queueArn));
  }

  private static boolean coversSns(JsonNode principal) {
    return Stream.of(principal, principal.path("AWS"), principal.path("Service"))
        .anyMatch(names -> covers(names, SNS));
  }

  private static boolean meetsConditions(JsonNode statement, String topicArn) {
    String account = topicArn.split(":", -1)[4];
    Map<String, String> sender =
        Map.of("aws:sourcearn", topicArn, "aws:sourceaccount", account, "aws:sourceowner", account);
    return statement
        .path("Condition")
        .propertyStream()
        .filter(operator -> SAME.matcher(operator.getKey()).matches())
        .flatMap(operator -> operator.getValue().propertyStream())
        .allMatch(
            condition -> {
              String value = sender.get(condition.getKey().toLowerCase(Locale.ROOT));
              return value == null || covers(condition.getValue(), value);
            });
  }

  /** Whether one of these patterns, with IAM's wildcards, matches the value. */
  private static boolean covers(JsonNode patterns, String value) {
    return each(patterns)
        .map(pattern -> Pattern.quote(pattern.asText()))
        .map(quoted -> quoted.replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"))
        .anyMatch(pattern -> value.matches("(?i)" + pattern));
  }

  /** A policy takes one value wherever it takes a list. */
  private static Stream<JsonNode> each(JsonNode value) {
    return value.isArray()
        ? value.valueStream()
        : Stream.of(value).filter(one -> !one.isMissingNode());
  }
}
