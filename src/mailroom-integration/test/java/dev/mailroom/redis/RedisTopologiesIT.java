package dev.mailroom.redis;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.inTheEnd;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.MessageIterator;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import dev.mailroom.testing.Processes;
import dev.mailroom.testing.RecordedLog;
import dev.mailroom.testing.Switchboard;
import dev.mailroom.testing.TestCertificate;
import dev.mailroom.testing.TestRedis;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.util.JedisClusterCRC16;

/** Replicas, fail-overs, clusters, ACLs and TLS, each on servers of its own. */
class RedisTopologiesIT {
  private static final String STREAM = "bills:stream";
  private static final List<Outgoing> BILL = List.of(new Outgoing("1", null, "bill"));

  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final RecordedLog log = new RecordedLog();

  @Test
  void keepsAnOutboxRecordUntilAReplicaHasIt() throws IOException {
    try (TestRedis primary = primary();
        Switchboard link = new Switchboard(primary.port());
        TestRedis replica = replicaOf(link.port());
        Switchboard front = new Switchboard(primary.port());
        RedisStreams streams = RedisStreams.open("redis://127.0.0.1:" + front.port())) {
      MemoryStore store = new MemoryStore();
      store.outbox().addTopic("bills", streams.publisher(STREAM));
      store.addToOutbox("bills", "k", 1);
      inTheEnd(() -> assertThat(store.outbox().sweep(ofSeconds(30))).isZero());
      assertThat(replica.client().xlen(STREAM)).isPositive();

      link.swallow();
      store.addToOutbox("bills", "k", 2);
      assertThat(store.outbox().sweep(ofSeconds(30))).isPositive();

      link.cut();
      eventually(
          () -> assertThat(primary.client().info("replication")).contains("connected_slaves:0"));
      assertThat(streams.publisher(STREAM).publish(BILL).problem())
          .contains("has lost its replicas");

      promote(replica);
      front.pointAt(replica.port());
      primary.takeDown();
      inTheEnd(() -> assertThat(store.outbox().sweep(ofSeconds(30))).isZero());
      assertThat(replica.client().xrange(STREAM, "-", "+"))
          .extracting(entry -> entry.getFields().get("payload"))
          .endsWith("1", "2");
    }
  }

  @Test
  void takesNoBackupForAReplica(@TempDir Path folder) throws Exception {
    try (TestRedis redis = primary()) {
      redis.cli("--rdb", folder.resolve("backup.rdb").toString());

      eventually(
          () ->
              assertThat(RedisStreams.on(redis.client()).publisher(STREAM).publish(BILL).problem())
                  .isNull());
    }
  }

  @Test
  void addsNothingWhileTheOnlyReplicaIsSyncing() {
    try (TestRedis primary = new TestRedis(false, "--repl-diskless-sync-delay", "600");
        TestRedis replica = new TestRedis(false, "--replicaof", "127.0.0.1", "" + primary.port())) {
      eventually(
          () ->
              assertThat(primary.client().info("replication"))
                  .contains("port=" + replica.port(), "wait_bgsave"));

      assertThat(RedisStreams.on(primary.client()).publisher(STREAM).publish(BILL).problem())
          .contains("still syncing");
      assertThat(primary.client().exists(STREAM)).isFalse();
    }
  }

  @Test
  void reconnectsWhenThePrimaryBehindAProxyBecomesAReplica() throws IOException {
    try (TestRedis first = primary();
        TestRedis second = replicaOf(first.port());
        Switchboard front = new Switchboard(first.port());
        RedisStreams streams = RedisStreams.open("redis://127.0.0.1:" + front.port());
        ConsumerLoop loop =
            streams.consumer("mail", message -> seen.add(message.body()), config().build());
        Jedis old = first.admin()) {
      loop.start();
      streams.publishToStream(STREAM, 1);
      eventually(() -> assertThat(seen).containsExactly("1"));

      promote(second);
      front.pointAt(second.port());
      old.replicaof("127.0.0.1", second.port());

      eventually(() -> assertThat(streams.publishToStream(STREAM, 2)).isTrue());
      eventually(() -> assertThat(seen).contains("2"));
      assertThatThrownBy(RedisStreams.on(first.client()).topic(config().build())::verify)
          .hasMessageContaining("is a replica");
    }
  }

  @Test
  void readsRetriesAndDeadLettersInAClusterFromAnyNode() {
    try (TestRedis low = clusterNode();
        TestRedis high = clusterNode();
        Jedis lowAdmin = low.admin();
        Jedis highAdmin = high.admin()) {
      // The stream and its dead-letter stream get different nodes.
      int own = JedisClusterCRC16.getSlot(STREAM);
      highAdmin.clusterAddSlots(own);
      lowAdmin.clusterAddSlots(IntStream.range(0, 16_384).filter(slot -> slot != own).toArray());
      lowAdmin.sendCommand(
          Protocol.Command.CLUSTER,
          "MEET",
          "127.0.0.1",
          "" + high.port(),
          highAdmin.configGet("cluster-port").get("cluster-port"));
      eventually(
          () ->
              assertThat(List.of(lowAdmin.clusterInfo(), highAdmin.clusterInfo()))
                  .allMatch(info -> info.contains("cluster_state:ok")));
      MessageIterator failing =
          message -> {
            seen.add(message.body());
            throw new IllegalStateException();
          };
      StreamConfig config = config().visibilityTimeout(ofMillis(500)).maxDeliveries(2).build();

      try (RedisStreams streams = RedisStreams.open(low.url());
          ConsumerLoop loop = streams.consumer("mail", failing, config)) {
        assertThat(streams.publisher(STREAM).publish(BILL).problem()).isNull();
        streams.topic(config).verifyReading("mail");
        assertThat(streams.topic(config).warnings()).anyMatch(line -> line.contains("appendonly"));
        loop.start();

        eventually(() -> assertThat(low.client().xlen(STREAM + ":dead")).isEqualTo(1));
        eventually(() -> assertThat(loop.isDrained()).isTrue());
        assertThat(seen).containsExactly("bill", "bill");
      }
    }
  }

  /** ElastiCache Serverless has no WAIT, no TIME in scripts, and no script without a key. */
  @Test
  void keepsToWhatAServerlessCacheAllows() {
    try (TestRedis redis =
            new TestRedis(
                false,
                "--rename-command",
                "WAIT",
                "",
                "--rename-command",
                "TIME",
                "",
                "--slowlog-log-slower-than",
                "0",
                "--repl-diskless-sync-delay",
                "0");
        TestRedis replica = replicaOf(redis.port());
        RedisStreams streams = RedisStreams.open(redis.url());
        Jedis admin = redis.admin();
        Source source = streams.topic(config().build()).source("bills", "mail")) {
      eventually(() -> assertThat(admin.info("replication")).contains("state=online"));
      assertThat(streams.publisher(STREAM).publish(BILL).problem()).isNull();
      String handle = source.receive(1).get(0).handle();
      assertThat(source.release(List.of(new Source.Hold(handle, Duration.ofHours(1)))))
          .containsExactly(Source.Result.DONE);
      assertThat(source.receive(1)).isEmpty();

      // Jedis cannot parse the entries that newer servers log for the commands inside a script.
      assertThat(admin.slowlogGetBinary(1000))
          .map(entry -> BuilderFactory.STRING_LIST.build(((List<?>) entry).get(3)))
          .filteredOn(arguments -> arguments.get(0).equals("EVAL"))
          .extracting(arguments -> arguments.get(2))
          .containsOnly("1");
      assertThat(streams.topic(config().build()).warnings())
          .anyMatch(line -> line.contains("has no WAIT"));
      eventually(() -> assertThat(replica.client().xlen(STREAM)).isEqualTo(1));
    }
  }

  @Test
  void namesTheKeyOrTheCommandsThatAnAclLeavesOut() {
    try (TestRedis redis = primary();
        Jedis admin = redis.admin();
        RedisStreams streams = RedisStreams.open(redis.url().replace("//", "//app:secret@"))) {
      admin.aclSetUser(
          "app", "on", ">secret", "~" + STREAM, "+@stream", "+@scripting", "+exists", "+info");
      Transport topic = streams.topic(config().build());
      topic.verify();

      assertThatThrownBy(() -> topic.verifyReading("mail"))
          .hasMessageContaining("add ~bills:stream:redrive:mail to the user's ACL");
      assertThatThrownBy(topic.source("bills", "mail")::verify)
          .hasMessageContaining("~bills:stream:redrive:mail");
      admin.aclSetUser("app", "~bills:stream:redrive:*");
      assertThatThrownBy(() -> topic.verifyReading("mail"))
          .hasMessageContaining("add ~bills:stream:dead");
      admin.aclSetUser("app", "~bills:stream:dead");
      assertThatCode(() -> topic.verifyReading("mail")).doesNotThrowAnyException();
      admin.aclSetUser("app", "-xinfo");
      assertThatThrownBy(() -> topic.verifyReading("mail")).hasMessageContaining("needs @stream");
    }
  }

  @Test
  void saysThatACertificateIsNotTrusted(@TempDir Path folder) throws Exception {
    TestCertificate files = TestCertificate.in(folder);
    int port = Processes.freePort();
    try (TestRedis redis =
            new TestRedis(
                false,
                "--tls-port",
                "" + port,
                "--tls-cert-file",
                files.certificate().toString(),
                "--tls-key-file",
                files.key().toString(),
                "--tls-auth-clients",
                "no");
        RedisStreams streams =
            RedisStreams.open(
                redis.url().replace("redis:", "rediss:").replace(":" + redis.port(), ":" + port))) {
      assertThatThrownBy(streams.topic(config().build())::verify)
          .hasMessageContaining("certificate is not trusted");
    }
  }

  @Test
  @EnabledIfSystemProperty(
      named = "full",
      matches = "true",
      disabledReason = "needs scripts/test -Dfull")
  void refusesARedisOlderThan7() {
    try (TestRedis redis = TestRedis.of("redis-6")) {
      assertThatThrownBy(
              () -> RedisStreams.on(redis.client()).topic(config().build()).verifyReading("mail"))
          .hasMessageContaining("Redis 7 or later");
    }
  }

  private StreamConfig.Builder config() {
    return StreamConfig.forStream(STREAM).logger(log.logger());
  }

  private static TestRedis primary() {
    return new TestRedis(false, "--repl-diskless-sync-delay", "0");
  }

  private static TestRedis replicaOf(int port) {
    TestRedis replica =
        new TestRedis(
            false, "--replicaof", "127.0.0.1", "" + port, "--repl-diskless-sync-delay", "0");
    eventually(
        () -> assertThat(replica.client().info("replication")).contains("master_link_status:up"));
    return replica;
  }

  private static void promote(TestRedis replica) {
    try (Jedis admin = replica.admin()) {
      admin.replicaofNoOne();
    }
  }

  private static TestRedis clusterNode() {
    return new TestRedis(
        false,
        "--cluster-enabled",
        "yes",
        "--cluster-port",
        "" + Processes.freePort(),
        "--cluster-announce-ip",
        "127.0.0.1");
  }
}
