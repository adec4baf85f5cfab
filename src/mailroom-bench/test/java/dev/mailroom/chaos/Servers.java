package dev.mailroom.chaos;

import com.mongodb.client.MongoDatabase;
import dev.mailroom.chaos.Plan.Store;
import dev.mailroom.chaos.Weather.Trouble;
import dev.mailroom.postgres.PostgresStore;
import dev.mailroom.testing.DynamoProxy;
import dev.mailroom.testing.TestAws;
import dev.mailroom.testing.TestPostgres;
import dev.mailroom.testing.TestRedis;
import dev.mailroom.testing.TestSqs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * The servers of trials that run one after another, each behind a proxy. A database starts when a
 * trial first needs it.
 */
final class Servers implements AutoCloseable {
  /** DynamoDB throttles this share of the requests even in good weather. */
  private static final double STEADY_THROTTLING = 0.01;

  private final Deque<AutoCloseable> started = new ArrayDeque<>();
  private final Map<String, String> endpoints = new HashMap<>();
  private final int members;
  final Weather weather;
  final TestRedis redis = own(new TestRedis(true));
  final TcpProxy redisProxy;
  private Cluster mongo;
  private TestPostgres postgres;
  private TcpProxy postgresProxy;
  private DynamoProxy dynamo;

  Servers(int members, long seed) throws IOException {
    this.members = members;
    weather = new Weather(seed);
    redisProxy = own(new TcpProxy(redis.port(), "", weather));
    endpoints.put("AWS_ENDPOINT_URL", own(new AwsProxy(TestSqs.ENDPOINT, weather)).endpoint());
  }

  /** The variables that lead a replica's AWS clients through the proxies. */
  Map<String, String> endpoints() {
    return Map.copyOf(endpoints);
  }

  Cluster mongo() {
    try {
      mongo = mongo == null ? own(new Cluster(members, weather)) : mongo;
      return mongo;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  MongoDatabase mongoDatabase(String name) {
    return mongo().client.getDatabase(name);
  }

  Shelf newShelf(Store store, String name) throws IOException {
    return switch (store) {
      case MONGODB -> MongoShelf.create(mongo().uri(name), mongoDatabase(name));
      case DYNAMODB -> newDynamoShelf();
      case POSTGRESQL -> newPostgresShelf();
    };
  }

  private Shelf newDynamoShelf() throws IOException {
    if (dynamo == null) {
      dynamo = own(new DynamoProxy(TestAws.ENDPOINT));
      dynamo.throttle(STEADY_THROTTLING);
      AwsProxy proxy = own(new AwsProxy(dynamo.endpoint(), weather));
      endpoints.put("AWS_ENDPOINT_URL_DYNAMODB", proxy.endpoint());
    }
    return new DynamoShelf(TestAws.newTable());
  }

  private Shelf newPostgresShelf() throws IOException {
    if (postgres == null) {
      postgres = own(new TestPostgres());
      postgresProxy = own(new TcpProxy(postgres.port(), "", weather));
    }
    String url = postgres.newDatabase();
    TestPostgres.execute(url, PostgresStore.schemaSql());
    String proxied = url.replace("127.0.0.1:" + postgres.port(), postgresProxy.address());
    return PostgresShelf.create(proxied, url);
  }

  void restartPostgres() throws IOException, InterruptedException {
    postgres.kill();
    postgres.bringBack();
  }

  void setWeather(Trouble trouble) {
    weather.set(trouble);
    if (dynamo != null) {
      dynamo.throttle(trouble == Trouble.THROTTLING ? 0.33 : STEADY_THROTTLING);
    }
  }

  /** Says how many requests met each trouble. */
  String troubles() {
    return weather.hits() + (dynamo == null ? "" : ", and " + dynamo.conflicts() + " conflicts");
  }

  private <T extends AutoCloseable> T own(T server) {
    started.push(server);
    return server;
  }

  @Override
  public void close() throws Exception {
    for (AutoCloseable server : started) {
      server.close();
    }
  }
}
