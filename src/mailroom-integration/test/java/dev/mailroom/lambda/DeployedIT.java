package dev.mailroom.lambda;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.mongodb.client.MongoDatabase;
import dev.mailroom.dynamodb.internal.DynamoOutbox;
import dev.mailroom.internal.Json;
import dev.mailroom.lambda.internal.Environment;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.testing.Destination;
import dev.mailroom.testing.HttpProxy;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestMongo;
import dev.mailroom.testing.TestQueue;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.dynamodb.model.KeySchemaElement;
import software.amazon.awssdk.services.dynamodb.model.TableDescription;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.secretsmanager.SecretsManagerClient;

/**
 * mailroom-lambda.jar under AWS's own runtime interface client, with the handlers and variables
 * that the template gives it, and with every request held against the template's permissions.
 */
class DeployedIT {
  private static final String PIPELINE = "PipelineFunction";
  private static final String OUTBOX = "OutboxFunction";
  private static final Pattern SERVICE = Pattern.compile("Credential=[^/]+/\\d+/[^/]+/(\\w+)/");
  private static final Pattern MODEL_CLASS =
      Pattern.compile(
          "(software/amazon/awssdk/services/\\w+/(model|paginators)|com/amazonaws/services/lambda/runtime/events)/[\\w/$]+");

  /** Lambda itself uses these, to write logs and to read the queue and the stream. */
  private static final String LAMBDAS_OWN =
      "logs:.*|sqs:(ReceiveMessage|DeleteMessage|GetQueueAttributes)|dynamodb:(DescribeStream|GetRecords|GetShardIterator|ListStreams)";

  @TempDir Path folder;
  private final TestQueue changes = TestQueue.fifo();
  private final Map<String, String> resources =
      new HashMap<>(
          Map.of("EventsQueue", TestQueue.standard().url(), "ChangesQueue", changes.url()));
  private final Map<String, Set<String>> used = new HashMap<>();
  private final Deque<AutoCloseable> started = new ArrayDeque<>();

  @AfterEach
  void stop() throws Exception {
    for (AutoCloseable one : started) {
      one.close();
    }
  }

  @Test
  void letsAnyUserReadEveryEntry() throws IOException {
    try (FileSystem jar =
            FileSystems.newFileSystem(
                LambdaRuntime.JAR, Map.of("enablePosixFileAttributes", true));
        Stream<Path> entries = Files.walk(jar.getPath("/"))) {
      for (Path entry : entries.skip(1).toList()) {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(entry)))
            .as("%s", entry)
            .isEqualTo(Files.isDirectory(entry) ? "rwxr-xr-x" : "rw-r--r--");
      }
    }
  }

  @Test
  void isSmallEnough() throws IOException {
    assertThat(Files.size(LambdaRuntime.JAR)).isLessThanOrEqualTo(25_000_000);
  }

  /**
   * It follows Mailroom's references through the classes that src/assembly/lambda.xml thins out.
   */
  @Test
  void holdsEveryModelClassThatMailroomCanReach() throws IOException {
    try (ZipFile jar = new ZipFile(LambdaRuntime.JAR.toFile())) {
      Deque<String> waiting = new ArrayDeque<>();
      jar.stream()
          .map(ZipEntry::getName)
          .filter(name -> name.matches("dev/mailroom/.*\\.class"))
          .forEach(waiting::add);
      // The SDK makes this request by itself, for a directory bucket.
      waiting.add("software/amazon/awssdk/services/s3/model/CreateSessionRequest.class");
      Set<String> reached = new HashSet<>(waiting);
      Set<String> missing = new TreeSet<>();
      while (!waiting.isEmpty()) {
        String name = waiting.remove();
        ZipEntry entry = jar.getEntry(name);
        if (entry == null) {
          missing.add(name);
        } else {
          String bytes = new String(jar.getInputStream(entry).readAllBytes(), ISO_8859_1);
          modelClassesIn(bytes).filter(reached::add).forEach(waiting::add);
        }
      }

      assertThat(missing).as("what src/assembly/lambda.xml must keep").isEmpty();
      assertThat(reached)
          .contains(
              "software/amazon/awssdk/services/s3/transform/PutObjectRequestMarshaller.class",
              "software/amazon/awssdk/services/dynamodb/model/DeleteItemResponse$BuilderImpl.class",
              "com/amazonaws/services/lambda/runtime/events/SQSEvent.class");
    }
  }

  /** Lists the model classes that a class file names, with the marshallers of the requests. */
  private static Stream<String> modelClassesIn(String classFile) {
    return MODEL_CLASS
        .matcher(classFile)
        .results()
        .map(MatchResult::group)
        .flatMap(name -> Stream.of(name, name.replace("/model/", "/transform/") + "Marshaller"))
        .map(name -> name + ".class")
        .filter(name -> DeployedIT.class.getClassLoader().getResource(name) != null);
  }

  @Test
  void runsEverySampleEventWithTheLocalVariablesAndNoAws() throws Exception {
    Template template = new Template(Map.of());
    Map<String, String> local = new HashMap<>();
    Json.mapper()
        .readTree(Path.of("local-env.json").toFile())
        .path("Parameters")
        .forEachEntry((name, value) -> local.put(name, value.asText()));
    assertThat(template.variables(OUTBOX).keySet()).containsAll(local.keySet());
    Map<String, LambdaRuntime> functions =
        Map.of(
            "pipeline", start(template, PIPELINE, local), "outbox", start(template, OUTBOX, local));

    try (Stream<Path> files = Files.list(Path.of("events"))) {
      for (Path file : files.sorted().toList()) {
        JsonNode answer =
            functions
                .get(file.getFileName().toString().split("-", 2)[0])
                .invoke(Files.readString(file));
        assertThat(answer.toString())
            .as("%s", file)
            .isIn("{\"batchItemFailures\":[]}", "{\"oldestUnsentSeconds\":0}");
      }
    }

    assertThat(functions.get("pipeline").program.out())
        .contains(
            "{\"target\":\"shifts\"",
            "{\"publish\":\"shift-changes\",\"key\":\"7\"",
            "\"status\":\"cancelled\"",
            "{\"failed\":\"e5\"");
    assertThat(used.values()).allMatch(Set::isEmpty);
    assertThat(functions.get("pipeline").invoke("{}").path("errorMessage").asText())
        .contains("no Records");
  }

  @Test
  void runsTheWholeFlowOnDynamoDb() throws Exception {
    String table = TestAws.newTable();
    resources.put("Table", table);
    Template template = new Template(resources);
    LambdaRuntime pipeline = start(template, PIPELINE, Map.of());
    LambdaRuntime outbox = start(template, OUTBOX, Map.of());

    assertThat(Events.reported(pipeline.invoke(sample("pipeline-standard")))).isEmpty();
    assertThat(changes.size()).isZero();
    assertThat(Events.reported(outbox.invoke(Events.stream(table)))).isEmpty();
    assertThat(changes.takeAll()).hasSize(2);
    assertThat(Events.reported(pipeline.invoke(sample("pipeline-fifo")))).isEmpty();
    pipeline.invoke(sample("pipeline-sns").replace("e1", "e9"));
    outbox.invoke(sample("outbox-schedule"));

    assertThat(changes.takeAll())
        .hasSize(3)
        .filteredOn(message -> message.body().contains(":8,"))
        .extracting(message -> message.body().contains("cancelled"))
        .containsExactly(false, true);
    assertThat(TestAws.items(table, "shifts#"))
        .extracting(item -> item.get("status").s())
        .containsExactlyInAnyOrder("booked", "cancelled");
    assertThat(TestAws.items(table, "mailroom_failed#")).hasSize(1);
    assertThat(TestAws.items(table, DynamoOutbox.PREFIX)).isEmpty();
    // The events of one shift have shared a transaction so far, so no item has been updated yet.
    pipeline.invoke(sample("pipeline-fifo").replace("\"e4", "\"e8").replace(": 8}", ": 7}"));
    // Only a Java iterator deletes, and a worker queries only after a topic's queue is replaced.
    assertUsesExactlyItsPermissions(template, PIPELINE, "dynamodb:DeleteItem", "dynamodb:Query");
    // Only a record that is stuck is updated, and only one that is refused is put into failed.
    assertUsesExactlyItsPermissions(template, OUTBOX, "dynamodb:UpdateItem", "dynamodb:PutItem");
    assertAlarmsAreFed(template, pipeline, outbox);
  }

  @Test
  void runsTheWholeFlowOnMongoDbFromASecret() throws Exception {
    MongoDatabase database = TestMongo.shared().newDatabase();
    String uri = TestMongo.shared().uri(database.getName());
    try (SecretsManagerClient secrets = TestAws.client(SecretsManagerClient.builder())) {
      secrets.createSecret(request -> request.name(database.getName()).secretString(uri));
    }
    resources.put("MongoDbSecret", database.getName());
    Template template = new Template(resources);
    LambdaRuntime pipeline = start(template, PIPELINE, Map.of());

    assertThat(Events.reported(pipeline.invoke(sample("pipeline-standard")))).isEmpty();
    assertThat(changes.takeAll()).as("sent right after the commit").hasSize(2);
    try (MongoStore store = MongoStore.connect(uri)) {
      store.outbox().addTopic("shift-changes", new Destination());
      store.addToOutbox("shift-changes", "k", "left behind");
    }
    start(template, OUTBOX, Map.of()).invoke(sample("outbox-schedule"));

    assertThat(changes.takeAll())
        .extracting(message -> message.body())
        .containsExactly("\"left behind\"");
    assertThat(database.getCollection("shifts").find())
        .singleElement()
        .satisfies(shift -> assertThat(shift).containsEntry("status", "booked"));
    assertUsesExactlyItsPermissions(template, PIPELINE);
    assertUsesExactlyItsPermissions(template, OUTBOX);
  }

  @Test
  void carriesLargePayloadsAndFiresTimersWithinItsPermissions() throws Exception {
    String bucket = "b-" + UUID.randomUUID();
    String table = TestAws.newTable();
    resources.putAll(Map.of("Table", table, "PayloadBucket", bucket));
    Path config =
        Files.writeString(
            folder.resolve("mailroom.yaml"),
            """
            store: {dynamodb: '${MAILROOM_TABLE}'}
            topics:
              in: {sqs: '${EVENTS_QUEUE}', largePayloads: {bucket: '${PAYLOAD_BUCKET}'}}
              out: {sqs: '${CHANGES_QUEUE}', largePayloads: {bucket: '${PAYLOAD_BUCKET}'}}
            workers:
              shifts:
                from: in
                eventTypeField: type
                routes:
                  - {eventType: copy, publish: out}
                  - {eventType: set, publish: {topic: out, delay: 1s, timerId: $id}}
                  - {eventType: cancel, publish: {topic: out, cancelTimer: $id}}
            """);
    // The proxy that notes the actions cannot pass S3's uploads on, so S3 is reached without it.
    Map<String, String> variables =
        Map.of(Environment.CONFIG, config.toString(), "AWS_ENDPOINT_URL_S3", "" + TestAws.ENDPOINT);
    Template template = new Template(resources);
    LambdaRuntime pipeline = start(template, PIPELINE, variables);
    LambdaRuntime outbox = start(template, OUTBOX, variables);
    String large = "{\"_id\":1,\"type\":\"copy\",\"text\":\"" + "x".repeat(1_100_000) + "\"}";
    String pointer =
        "[\"software.amazon.payloadoffloading.PayloadS3Pointer\",{\"s3BucketName\":\"%s\",\"s3Key\":\"%s\"}]";
    String timer = "{\"_id\":2,\"type\":\"set\",\"id\":\"a\"}";
    List<String> bodies =
        List.of(
            timer,
            timer.replace("\"a\"", "\"b\""),
            "{\"type\":\"cancel\",\"id\":\"b\"}",
            pointer.formatted(bucket, "large"),
            pointer.formatted(bucket, "absent"));
    try (S3Client s3 = TestAws.client(S3Client.builder().forcePathStyle(true))) {
      s3.createBucket(request -> request.bucket(bucket));
      s3.putObject(request -> request.bucket(bucket).key("large"), RequestBody.fromString(large));

      assertThat(Events.reported(pipeline.invoke(Events.sqs("in.fifo", bodies)))).isEmpty();
      Thread.sleep(1000);
      outbox.invoke(sample("outbox-schedule"));

      List<String> sent = new ArrayList<>(changes.takeBodies());
      assertThat(sent).hasSize(2).contains(timer);
      sent.remove(timer);
      String key = Json.tree(sent.get(0)).at("/1/s3Key").asText();
      assertThat(key).as("where the template lets it write").startsWith("mailroom/");
      assertThat(s3.getObjectAsBytes(request -> request.bucket(bucket).key(key)).asUtf8String())
          .isEqualTo(large);
    }
    assertThat(TestAws.items(table, "mailroom_failed#"))
        .singleElement()
        .asString()
        .contains("does not exist");
    assertThat(permissionsWithBucket(template, "PipelineRole"))
        .containsAll(used.get(PIPELINE))
        .filteredOn(action -> action.startsWith("s3:"))
        .containsExactly("s3:GetObject", "s3:ListBucket");
    assertThat(permissionsWithBucket(template, "OutboxRole"))
        .containsAll(used.get(OUTBOX))
        .filteredOn(action -> action.startsWith("s3:"))
        .containsExactly("s3:PutObject");
  }

  private static List<String> permissionsWithBucket(Template template, String role) {
    return template
        .properties(role)
        .path("Policies")
        .valueStream()
        .filter(policy -> policy.isObject() || policy.path(0).asText().equals("HasBucket"))
        .flatMap(policy -> policy.findValues("Action").stream())
        .flatMap(JsonNode::valueStream)
        .map(JsonNode::asText)
        .toList();
  }

  @Test
  void reportsEveryRecordAndNamesTheCauseWhenTheSecretIsMissing() throws Exception {
    resources.put("MongoDbSecret", "absent");
    LambdaRuntime pipeline = start(new Template(resources), PIPELINE, Map.of());

    assertThat(Events.reported(pipeline.invoke(sample("pipeline-standard")))).hasSize(3);
    assertThat(pipeline.program.err() + pipeline.program.out())
        .contains("cannot use the secret \\\"absent\\\"");
  }

  @Test
  void declaresTheVariablesThatAreReadAndTheTableThatIsUsed() throws IOException {
    Template template = new Template(Map.of());
    Set<String> read =
        new HashSet<>(Set.of(Environment.CONFIG, Environment.WORKER, "MAILROOM_LOCAL"));
    Pattern.compile("\\$\\{(\\w+)")
        .matcher(Files.readString(Path.of("examples/shifts/mailroom.yaml")))
        .results()
        .forEach(use -> read.add(use.group(1)));
    // A URI with its password does not belong in a function's variables.
    read.remove("MONGODB_URI");
    // This one is for a config that has largePayloads, which the example does not.
    read.add("PAYLOAD_BUCKET");
    assertThat(template.variables(PIPELINE).keySet()).isEqualTo(read);

    String name = TestAws.newTable();
    TableDescription made =
        TestAws.DYNAMODB.describeTable(request -> request.tableName(name)).table();
    JsonNode table = template.properties("Table");
    assertThat(table.path("KeySchema").findValuesAsText("AttributeName"))
        .isEqualTo(made.keySchema().stream().map(KeySchemaElement::attributeName).toList());
    var index = made.globalSecondaryIndexes().get(0);
    assertThat(table.at("/GlobalSecondaryIndexes/0/IndexName").asText())
        .isEqualTo(index.indexName());
    assertThat(table.path("GlobalSecondaryIndexes").findValuesAsText("AttributeName"))
        .isEqualTo(index.keySchema().stream().map(KeySchemaElement::attributeName).toList());
    assertThat(table.at("/TimeToLiveSpecification/AttributeName").asText())
        .isEqualTo(
            TestAws.DYNAMODB
                .describeTimeToLive(request -> request.tableName(name))
                .timeToLiveDescription()
                .attributeName());
    assertThat(
            Json.mapper()
                .readTree(template.properties("OutboxStream").findValue("Pattern").asText())
                .at("/dynamodb/Keys/_pk/S/0/prefix")
                .asText())
        .isEqualTo(DynamoOutbox.PREFIX);
    assertThat(
            template
                .properties(PIPELINE)
                .at("/Events/Messages/Properties/ScalingConfig/MaximumConcurrency")
                .asInt())
        .as("below the 10 that a new account may run in all")
        .isBetween(2, 9);
    assertThat(template.root.findValues("FunctionResponseTypes"))
        .hasSize(2)
        .allMatch(types -> types.path(0).asText().equals("ReportBatchItemFailures"));
  }

  private void assertAlarmsAreFed(Template template, LambdaRuntime pipeline, LambdaRuntime outbox)
      throws IOException {
    Map<String, JsonNode> values = new HashMap<>();
    for (String text : (pipeline.program.out() + outbox.program.out()).lines().toList()) {
      JsonNode line = Json.mapper().readTree(text);
      JsonNode directive = line.at("/_aws/CloudWatchMetrics/0");
      assertThat(line.path(directive.at("/Dimensions/0/0").asText()).asText())
          .isEqualTo("under-test");
      directive
          .path("Metrics")
          .findValuesAsText("Name")
          .forEach(
              name ->
                  values.merge(
                      directive.path("Namespace").asText() + " " + name,
                      line.required(name),
                      (a, b) -> a.asInt() > b.asInt() ? a : b));
    }
    Set<String> shown = new HashSet<>();
    Json.mapper()
        .readTree(template.properties("Dashboard").path("DashboardBody").asText())
        .findValues("metrics")
        .forEach(
            rows ->
                rows.forEach(row -> shown.add(row.path(0).asText() + " " + row.path(1).asText())));
    shown.removeIf(name -> name.startsWith("AWS/"));

    assertThat(values.keySet()).isEqualTo(shown);
    assertThat(
            Stream.of("FailedAlarm", "RefusedAlarm", "OutboxAgeAlarm")
                .map(template::properties)
                .map(
                    alarm ->
                        alarm.path("Namespace").asText() + " " + alarm.path("MetricName").asText()))
        .isSubsetOf(shown);
    assertThat(values.get("Mailroom Failed").asInt()).isOne();
    assertThat(pipeline.program.err())
        .containsPattern("\\{\"timestamp\".*it moved to failed.*\"worker\":\"shifts\"");
  }

  private void assertUsesExactlyItsPermissions(
      Template template, String function, String... unused) {
    Set<String> expected = new HashSet<>(used.get(function));
    expected.addAll(List.of(unused));
    assertThat(
            template.permissions(function).stream().filter(action -> !action.matches(LAMBDAS_OWN)))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private LambdaRuntime start(Template template, String function, Map<String, String> overrides)
      throws IOException {
    Set<String> actions = used.computeIfAbsent(function, unused -> ConcurrentHashMap.newKeySet());
    Map<String, String> variables = template.variables(function);
    variables.putAll(overrides);
    Map.of("AWS_ENDPOINT_URL", TestAws.ENDPOINT, "AWS_ENDPOINT_URL_SQS", TestSqs.ENDPOINT)
        .forEach(
            (name, server) -> {
              HttpProxy proxy = new HttpProxy(server, Duration.ZERO);
              proxy.observe((action, request) -> actions.addAll(permissionsFor(action, request)));
              started.push(proxy);
              variables.put(name, proxy.endpoint().toString());
            });
    LambdaRuntime runtime = new LambdaRuntime(folder, template.handler(function), variables);
    started.push(runtime);
    return runtime;
  }

  /** IAM knows no batches or transactions, only what is inside them. */
  private static List<String> permissionsFor(String action, String request) {
    Stream<String> actions =
        switch (action) {
          case "SendMessageBatch" -> Stream.of("SendMessage");
          case "TransactGetItems" -> Stream.of("GetItem");
          case "TransactWriteItems" ->
              Stream.of("Put", "Update", "Delete", "ConditionCheck")
                  .filter(kind -> request.contains("{\"" + kind + "\":"))
                  .map(kind -> kind + "Item");
          default -> Stream.of(action);
        };
    String service = SERVICE.matcher(request).results().findFirst().orElseThrow().group(1);
    return actions.map(name -> service + ":" + name).toList();
  }

  private static String sample(String name) throws IOException {
    return Files.readString(Path.of("events", name + ".json"));
  }
}
