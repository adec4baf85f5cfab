package dev.mailroom.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.dynamodb.internal.DynamoOutbox;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.Program;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.sns.SnsClient;
import software.amazon.awssdk.services.sqs.SqsClient;

/** The commands on DynamoDB, and on an SNS topic with its queue. */
class OnAwsIT {
  @TempDir Path folder;
  private final Map<String, String> variables =
      new HashMap<>(Map.of("AWS_ENDPOINT_URL", TestAws.ENDPOINT.toString(), "TYPE", "typo"));

  @Test
  void setsUpChecksAndRedrives() throws Exception {
    String name = "t-" + UUID.randomUUID();
    try (SnsClient sns = TestAws.client(SnsClient.builder())) {
      String arn = sns.createTopic(request -> request.name(name)).topicArn();
      Files.writeString(
          folder.resolve("mailroom.yaml"),
          """
          store: {dynamodb: %1$s}
          topics: {news: {sns: "%2$s", sqs: {w: %1$s}}}
          workers: {w: {from: news, routes: [{eventType: "${TYPE}", target: x}]}}
          """
              .formatted(name, arn));
      assertThat(mailroom("run").exitsWith(1).err())
          .contains("the DynamoDB table \"" + name + "\" does not exist");
      assertThat(mailroom("init").exitsWith(0).out()).contains("made the table", "made the queue");
      assertThat(mailroom("check", "--connect").exitsWith(1).err())
          .contains("does not subscribe to the topic; run aws sns subscribe");
      sns.subscribe(
          request -> request.topicArn(arn).protocol("sqs").endpoint(arn.replace(":sns:", ":sqs:")));
      assertThat(mailroom("check", "--connect").exitsWith(0).out())
          .contains("the store answers", "the topic news answers");
    }

    mailroom("send", "news").type("{\"eventType\": \"a\"}").exitsWith(0);
    mailroom("run", "--drain").exitsWith(0);
    assertThat(mailroom("failed", "redrive", "--reason", "no route").exitsWith(0).out())
        .contains("sent 1 message back");
    variables.put("TYPE", "a");
    mailroom("run", "--drain").exitsWith(0);

    assertThat(TestAws.items(name, "x#")).hasSize(1);
    assertThat(TestAws.items(name, "mailroom_failed#")).isEmpty();
  }

  @Test
  void failsTheCheckWhereSnsWouldDiscardMessagesOrMarksWouldNeverExpire() throws Exception {
    String name = "t-" + UUID.randomUUID();
    StringBuilder yaml =
        new StringBuilder("store: {dynamodb: " + TestAws.newTable() + "}\ntopics:\n");
    String open =
        "{\"Statement\": [{\"Effect\": \"Allow\", \"Principal\": \"*\", \"Action\": \"sqs:*\"}]}";
    try (SnsClient sns = TestAws.client(SnsClient.builder());
        SqsClient sqs = TestSqs.client(TestAws.ENDPOINT);
        HttpProxy proxy = new HttpProxy(TestAws.ENDPOINT, Duration.ZERO)) {
      String arn = sns.createTopic(request -> request.name(name)).topicArn();
      Map.of(
              "-bare",
              Map.<String, String>of(),
              "-key",
              Map.of("Policy", open, "KmsMasterKeyId", "alias/aws/sqs"),
              "-pending",
              Map.of("Policy", open))
          .forEach(
              (suffix, settings) -> {
                sqs.createQueue(
                    request -> request.queueName(name + suffix).attributesWithStrings(settings));
                yaml.append("  t%s: {sns: \"%s\", sqs: %s%1$s}\n".formatted(suffix, arn, name));
              });
      // moto confirms every queue at once.
      String pending =
          "<ListSubscriptionsByTopicResponse><ListSubscriptionsByTopicResult><Subscriptions><member><SubscriptionArn>PendingConfirmation</SubscriptionArn><Endpoint>%s-pending</Endpoint></member></Subscriptions></ListSubscriptionsByTopicResult></ListSubscriptionsByTopicResponse>"
              .formatted(arn.replace(":sns:", ":sqs:"));
      proxy.answer(
          (action, request) ->
              request.contains("Action=ListSubscriptionsByTopic")
                  ? new HttpProxy.Answer(200, pending)
                  : action.equals("DescribeTimeToLive")
                      ? new HttpProxy.Answer(
                          200,
                          "{\"TimeToLiveDescription\":{\"TimeToLiveStatus\":\"ENABLED\",\"AttributeName\":\"ttl\"}}")
                      : null);
      Files.writeString(folder.resolve("mailroom.yaml"), yaml);
      variables.put("AWS_ENDPOINT_URL", proxy.endpoint().toString());

      assertThat(mailroom("check", "--connect").exitsWith(1).err().lines())
          .hasSize(4)
          .anyMatch(line -> line.contains("time to live on \"ttl\""))
          .anyMatch(
              line ->
                  line.contains("-bare: its access policy does not let the topic send; run init"))
          .anyMatch(line -> line.contains("-key: SNS cannot use its key"))
          .anyMatch(line -> line.contains("-pending: its subscription is not confirmed"));
    }
  }

  @Test
  void makesAQueueOnlyInTheAccountThatItsArnNames() throws Exception {
    String name = "t-" + UUID.randomUUID();
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        """
      store: {dynamodb: %s}
      topics:
        own: {sqs: "arn:aws:sqs:eu-west-1:123456789012:%s-own"}
        theirs: {sqs: "%s/999999999999/%2$s-theirs"}
      """
            .formatted(TestAws.newTable(), name, TestAws.ENDPOINT));

    Program init = mailroom("init").exitsWith(1);

    assertThat(init.err())
        .contains(
            "cannot make the queue "
                + name
                + "-theirs in the account 999999999999: these credentials are those of 123456789012");
    try (SqsClient sqs = TestSqs.client(TestAws.ENDPOINT)) {
      assertThat(sqs.listQueues(request -> request.queueNamePrefix(name)).queueUrls())
          .singleElement()
          .asString()
          .endsWith("-own");
    }
  }

  @Test
  void showsWhyAProfileGivesNoCredentials() throws Exception {
    Files.writeString(
        folder.resolve("mailroom.yaml"), "store: {dynamodb: t}\ntopics: {a: {sqs: q}}");
    Path profiles =
        Files.writeString(
            folder.resolve("profiles"),
            "[profile me]\nlogin_session = arn:aws:iam::123456789012:user/me\n");
    variables.putAll(
        Map.of(
            "AWS_ACCESS_KEY_ID",
            "",
            "AWS_SECRET_ACCESS_KEY",
            "",
            "AWS_CONFIG_FILE",
            profiles.toString(),
            "AWS_SHARED_CREDENTIALS_FILE",
            "none",
            "AWS_LOGIN_CACHE_DIRECTORY",
            folder.toString()));
    assertThat(mailroom("send", "a").type("{}").exitsWith(1).err())
        .contains("found no AWS credentials");

    variables.put("AWS_PROFILE", "me");
    assertThat(mailroom("send", "a").type("{}").exitsWith(1).err())
        .contains("cannot load the AWS credentials", "re-authenticate");
  }

  @Test
  void drainsItsOwnRecordsWhileTheIndexAndTheCountsLag() throws Exception {
    TestQueue in = TestQueue.standard();
    TestQueue out = TestQueue.standard();
    String table = TestAws.newTable();
    Files.writeString(
        folder.resolve("mailroom.yaml"),
        """
      store: {dynamodb: "arn:aws:dynamodb:eu-west-1:123456789012:table/%s"}
      topics: {in: {sqs: %s}, out: {sqs: %s}}
      workers: {w: {from: in, routes: [{publish: out}]}}
      """
            .formatted(table, in.name(), out.name()));
    try (HttpProxy dynamo = new HttpProxy(TestAws.ENDPOINT, Duration.ZERO);
        HttpProxy sqs = new HttpProxy(TestSqs.ENDPOINT, Duration.ZERO)) {
      Set<String> regions = ConcurrentHashMap.newKeySet();
      dynamo.observe(
          (action, request) ->
              regions.add(request.replaceFirst("(?s).*Credential=\\w+/\\d+/([^/]+)/.*", "$1")));
      dynamo.answer(
          (action, request) ->
              request.contains("\"IndexName\"")
                  ? new HttpProxy.Answer(200, "{\"Items\":[]}")
                  : null);
      // The message comes with the last look that a drain takes, so it is in no count.
      AtomicInteger looks = new AtomicInteger();
      sqs.answer(
          (action, request) -> {
            if (!request.contains("ApproximateNumberOfMessages")) {
              return null;
            }
            if (looks.incrementAndGet() == 4) {
              in.send("{}");
            }
            return new HttpProxy.Answer(200, "{\"Attributes\":{}}");
          });
      variables.putAll(
          Map.of(
              "AWS_ENDPOINT_URL",
              dynamo.endpoint().toString(),
              "AWS_ENDPOINT_URL_SQS",
              sqs.endpoint().toString(),
              "AWS_REGION",
              "us-east-2"));

      mailroom("run", "--drain").exitsWith(0);

      assertThat(regions).as("the region in the table's ARN").containsExactly("eu-west-1");
    }
    assertThat(TestAws.items(table, DynamoOutbox.PREFIX)).isEmpty();
    assertThat(in.size() + out.size()).isOne();
  }

  private Program mailroom(String... arguments) {
    return Program.mailroom(folder, variables, arguments);
  }
}
