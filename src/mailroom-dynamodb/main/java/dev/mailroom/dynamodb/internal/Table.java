package dev.mailroom.dynamodb.internal;

import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromN;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;

import dev.mailroom.Reject;
import dev.mailroom.internal.Daemons;
import dev.mailroom.internal.Futures;
import dev.mailroom.internal.Lists;
import dev.mailroom.internal.aws.Aws;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeDefinition;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.BillingMode;
import software.amazon.awssdk.services.dynamodb.model.ConditionalCheckFailedException;
import software.amazon.awssdk.services.dynamodb.model.CreateTableRequest;
import software.amazon.awssdk.services.dynamodb.model.GetItemRequest;
import software.amazon.awssdk.services.dynamodb.model.GlobalSecondaryIndex;
import software.amazon.awssdk.services.dynamodb.model.KeySchemaElement;
import software.amazon.awssdk.services.dynamodb.model.KeyType;
import software.amazon.awssdk.services.dynamodb.model.ProjectionType;
import software.amazon.awssdk.services.dynamodb.model.QueryRequest;
import software.amazon.awssdk.services.dynamodb.model.QueryResponse;
import software.amazon.awssdk.services.dynamodb.model.ScalarAttributeType;
import software.amazon.awssdk.services.dynamodb.model.StreamViewType;
import software.amazon.awssdk.services.dynamodb.model.TableDescription;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;

/** Mailroom's own table: its schema, and the requests that every part of the store makes. */
public final class Table {
  /** A value that sorts before every value of {@link #ORDER}. */
  static final String START = " ";

  // These names start with an underscore so that they do not clash with users' fields.
  public static final String PK = "_pk";
  public static final String SK = "_sk";
  static final String EXPIRES = "_expires";

  /** The sparse index of outbox records, timers and failed messages, and its two keys. */
  static final String INDEX = "lists";

  static final String LIST = "_list";
  static final String ORDER = "_order";
  public static final Set<String> RESERVED = Set.of(PK, SK, EXPIRES, LIST, ORDER);

  /** A list is spread over this many index partitions, one for each hex digit. */
  static final List<String> SHARDS = IntStream.range(0, 16).mapToObj(Integer::toHexString).toList();

  static final AwsRequestOverrideConfiguration DEADLINE = Aws.deadline(Aws.TIMEOUT);
  private static final int MAX_REQUESTS = 16;
  private static final long MAX_TRANSACTION_BYTES = 4L << 20;

  public final DynamoDbClient client;
  public final String name;
  private final Executor executor = Daemons.named("dynamodb");

  public Table(DynamoDbClient client, String name) {
    this.client = client;
    this.name = name;
  }

  static CreateTableRequest definition(String name) {
    return CreateTableRequest.builder()
        .tableName(name)
        .billingMode(BillingMode.PAY_PER_REQUEST)
        .attributeDefinitions(Stream.of(PK, SK, LIST, ORDER).map(Table::stringAttribute).toList())
        .keySchema(schema(PK, SK))
        .globalSecondaryIndexes(
            GlobalSecondaryIndex.builder()
                .indexName(INDEX)
                .keySchema(schema(LIST, ORDER))
                .projection(projection -> projection.projectionType(ProjectionType.KEYS_ONLY))
                .build())
        .streamSpecification(
            stream -> stream.streamEnabled(true).streamViewType(StreamViewType.KEYS_ONLY))
        .build();
  }

  /** Returns the partition key of one of Mailroom's own items. No target's name has its prefix. */
  static String partition(String kind, String id) {
    return "mailroom_" + kind + "#" + id;
  }

  static Map<String, AttributeValue> key(String partition, String sort) {
    return Map.of(PK, fromS(partition), SK, fromS(sort));
  }

  /** Returns the key of an item that is alone in its partition. */
  static Map<String, AttributeValue> keyOf(String kind, String id) {
    return key(partition(kind, id), kind);
  }

  /** Returns the attributes that put an item on a list, in the shard that the digest selects. */
  static Map<String, AttributeValue> listed(String list, String digest, String order) {
    return Map.of(LIST, fromS(list + "#" + digest.charAt(0)), ORDER, fromS(order));
  }

  static Map<String, AttributeValue> expiring(Duration lifetime) {
    return Map.of(EXPIRES, fromN("" + Instant.now().plus(lifetime).getEpochSecond()));
  }

  public static Map<String, AttributeValue> join(
      Map<String, AttributeValue> a, Map<String, AttributeValue> b) {
    Map<String, AttributeValue> both = new LinkedHashMap<>(a);
    both.putAll(b);
    return both;
  }

  static String text(Map<String, AttributeValue> item, String attribute) {
    return Objects.requireNonNull(item.get(attribute), attribute).s();
  }

  public TableDescription describe(String table) {
    return client
        .describeTable(request -> request.tableName(table).overrideConfiguration(DEADLINE))
        .table();
  }

  /** Reads an item of any table consistently. The map is empty if there is no such item. */
  public Map<String, AttributeValue> get(String table, Map<String, AttributeValue> key) {
    GetItemRequest.Builder request = GetItemRequest.builder().tableName(table).key(key);
    return client
        .getItem(request.consistentRead(true).overrideConfiguration(DEADLINE).build())
        .item();
  }

  public Map<String, AttributeValue> get(Map<String, AttributeValue> key) {
    return get(name, key);
  }

  /** Reads one string attribute of an item. Any error is an outage. */
  Optional<String> getText(Map<String, AttributeValue> key, String attribute) {
    return Optional.ofNullable(orOutage(() -> get(key)).get(attribute)).map(AttributeValue::s);
  }

  /** Reads a partition consistently. Each page is requested when the iteration reaches it. */
  Iterable<QueryResponse> read(String partition, int pageSize) {
    return client.queryPaginator(
        read ->
            read.tableName(name)
                .consistentRead(true)
                .keyConditionExpression("#p = :p")
                .expressionAttributeNames(Map.of("#p", PK))
                .expressionAttributeValues(Map.of(":p", fromS(partition)))
                .limit(pageSize)
                .overrideConfiguration(DEADLINE));
  }

  /** Reads one page of a list's shard, with the keys whose order lies after the given one. */
  QueryResponse list(String list, String shard, String after, int limit) {
    return client.query(listing(list, shard, after, limit));
  }

  /** Streams a shard's keys whose order lies after the given one. A null page size is 1 MB. */
  Stream<Map<String, AttributeValue>> keys(
      String list, String shard, String after, @Nullable Integer pageSize) {
    return client.queryPaginator(listing(list, shard, after, pageSize)).items().stream();
  }

  private QueryRequest listing(String list, String shard, String after, @Nullable Integer limit) {
    return QueryRequest.builder()
        .tableName(name)
        .indexName(INDEX)
        .keyConditionExpression("#l = :l AND #o > :o")
        .expressionAttributeNames(Map.of("#l", LIST, "#o", ORDER))
        .expressionAttributeValues(Map.of(":l", fromS(list + "#" + shard), ":o", fromS(after)))
        .limit(limit)
        .overrideConfiguration(DEADLINE)
        .build();
  }

  /** Puts an item if the condition holds, and returns whether it did. Any error is an outage. */
  boolean putIf(
      Map<String, AttributeValue> item,
      String condition,
      Map<String, String> names,
      Map<String, AttributeValue> values) {
    try {
      client.putItem(
          put ->
              put.tableName(name)
                  .item(item)
                  .conditionExpression(condition)
                  .expressionAttributeNames(names)
                  .expressionAttributeValues(values.isEmpty() ? null : values)
                  .overrideConfiguration(DEADLINE));
      return true;
    } catch (ConditionalCheckFailedException e) {
      return false;
    } catch (SdkException e) {
      throw DynamoErrors.outage(name, e);
    }
  }

  /** Deletes an item, and does nothing if there is none. */
  void remove(Map<String, AttributeValue> key) {
    client.deleteItem(delete -> delete.tableName(name).key(key).overrideConfiguration(DEADLINE));
  }

  void setIfThere(Map<String, AttributeValue> key, String attribute, AttributeValue value) {
    try {
      client.updateItem(
          set ->
              set.tableName(name)
                  .key(key)
                  .updateExpression("SET #a = :v")
                  .conditionExpression("attribute_exists(#p)")
                  .expressionAttributeNames(Map.of("#a", attribute, "#p", PK))
                  .expressionAttributeValues(Map.of(":v", value))
                  .overrideConfiguration(DEADLINE));
    } catch (ConditionalCheckFailedException gone) {
      // The item was removed meanwhile, and the update must not create it again.
    }
  }

  /** Runs a transaction. The SDK adds an idempotency token, so its own retries are safe. */
  public void transact(List<TransactWriteItem> actions) {
    long bytes = actions.stream().mapToLong(ActionFields::bytes).sum();
    if (bytes > MAX_TRANSACTION_BYTES) {
      throw new Reject("a DynamoDB transaction can have 4 MB, and this has " + bytes + " bytes");
    }
    client.transactWriteItems(
        request -> request.transactItems(actions).overrideConfiguration(DEADLINE));
  }

  TransactWriteItem put(Map<String, AttributeValue> item) {
    return TransactWriteItem.builder().put(put -> put.tableName(name).item(item)).build();
  }

  TransactWriteItem delete(Map<String, AttributeValue> key) {
    return TransactWriteItem.builder().delete(delete -> delete.tableName(name).key(key)).build();
  }

  /** Makes a request for each input, several at a time. */
  <I, O> List<O> inParallel(List<I> inputs, Function<I, O> request) {
    if (inputs.size() < 2) {
      return inputs.stream().map(request).toList();
    }
    List<O> outputs = new ArrayList<>();
    for (List<I> batch : batches(inputs)) {
      List<CompletableFuture<O>> running =
          batch.stream()
              .map(input -> CompletableFuture.supplyAsync(() -> request.apply(input), executor))
              .toList();
      try {
        running.forEach(one -> outputs.add(one.join()));
      } catch (CompletionException e) {
        throw Futures.unwrap(e);
      }
    }
    return outputs;
  }

  static <T> List<List<T>> batches(List<T> all) {
    return Lists.partition(all, MAX_REQUESTS);
  }

  /** Makes a request for each shard of a list, and joins the results. Any error is an outage. */
  <T> Stream<T> fromAllShards(Function<String, Collection<T>> request) {
    return orOutage(() -> inParallel(SHARDS, request)).stream().flatMap(Collection::stream);
  }

  /** Runs a request that holds no message data, so that any error is reported as an outage. */
  public <T> T orOutage(Supplier<T> request) {
    try {
      return request.get();
    } catch (SdkException e) {
      throw DynamoErrors.outage(name, e);
    }
  }

  void runOrOutage(Runnable request) {
    orOutage(
        () -> {
          request.run();
          return true;
        });
  }

  /** Makes a request for each input, several at a time. Any error is an outage. */
  <I> void forEach(List<I> inputs, Consumer<I> request) {
    Function<I, I> call =
        input -> {
          request.accept(input);
          return input;
        };
    orOutage(() -> inParallel(inputs, call));
  }

  private static AttributeDefinition stringAttribute(String name) {
    return AttributeDefinition.builder()
        .attributeName(name)
        .attributeType(ScalarAttributeType.S)
        .build();
  }

  private static List<KeySchemaElement> schema(String hash, String range) {
    return List.of(
        KeySchemaElement.builder().attributeName(hash).keyType(KeyType.HASH).build(),
        KeySchemaElement.builder().attributeName(range).keyType(KeyType.RANGE).build());
  }
}
