package dev.mailroom.testing;

import dev.mailroom.dynamodb.DynamoStore;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeDefinition;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.KeySchemaElement;

/** DynamoDB, SNS and Secrets Manager for all tests of a JVM: moto, or LocalStack under Docker. */
public final class TestAws {
  public static final URI ENDPOINT = Processes.useDocker() ? TestSqs.ENDPOINT : startMoto();
  public static final DynamoDbClient DYNAMODB = client(DynamoDbClient.builder());

  private TestAws() {}

  public static <B extends AwsClientBuilder<B, C>, C> C client(B builder) {
    return builder
        .endpointOverride(ENDPOINT)
        .region(Region.EU_WEST_1)
        .credentialsProvider(TestSqs.CREDENTIALS)
        .build();
  }

  public static String newTable() {
    String name = "t-" + UUID.randomUUID();
    DynamoStore.createTable(DYNAMODB, name);
    return name;
  }

  /** A table of the user's own, whose two keys are strings. */
  public static String newTableWithSortKey(String key, String sortKey) {
    String name = "t-" + UUID.randomUUID();
    DYNAMODB.createTable(
        table ->
            table
                .tableName(name)
                .billingMode("PAY_PER_REQUEST")
                .attributeDefinitions(
                    Stream.of(key, sortKey)
                        .map(
                            one ->
                                AttributeDefinition.builder()
                                    .attributeName(one)
                                    .attributeType("S")
                                    .build())
                        .toList())
                .keySchema(
                    KeySchemaElement.builder().attributeName(key).keyType("HASH").build(),
                    KeySchemaElement.builder().attributeName(sortKey).keyType("RANGE").build()));
    return name;
  }

  /** The items of a table whose partition key starts like this. */
  public static List<Map<String, AttributeValue>> items(String table, String prefix) {
    return DYNAMODB
        .scanPaginator(request -> request.tableName(table).consistentRead(true))
        .items()
        .stream()
        .filter(item -> item.get("_pk").s().startsWith(prefix))
        .toList();
  }

  /** Starts another moto, which runs until this JVM ends. */
  public static URI startMoto() {
    String python = Processes.servers().resolve("moto-python").toString();
    Path log = Path.of("target", "moto-" + UUID.randomUUID() + ".log");
    ProcessBuilder moto =
        new ProcessBuilder(python, "src/mailroom-integration/test/python/serve_moto.py")
            .redirectError(log.toFile());
    moto.environment().put("AWS_EC2_METADATA_DISABLED", "true");
    String url =
        Processes.start(moto)
            .inputReader()
            .lines()
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("moto has ended; see " + log));
    return URI.create(url);
  }
}
