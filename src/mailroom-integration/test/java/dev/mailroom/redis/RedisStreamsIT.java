package dev.mailroom.redis;

import static dev.mailroom.testing.Eventually.eventually;
import static dev.mailroom.testing.Eventually.steadily;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Outage;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.redis.internal.RedisUrl;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Source.Delivery;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.Inbox;
import dev.mailroom.test.SourceConformance;
import dev.mailroom.testing.RecordedLog;
import dev.mailroom.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.params.XAddParams;
import redis.clients.jedis.params.XReadGroupParams;
import redis.clients.jedis.resps.StreamEntry;

class RedisStreamsIT implements SourceConformance {
  private final TestRedis redis = TestRedis.shared();
  private final RedisClient client = redis.client();
  private final RedisStreams streams = RedisStreams.on(client);
  private final String stream = TestRedis.newStream();
  private final List<Message> seen = new CopyOnWriteArrayList<>();
  private final RecordedLog log = new RecordedLog();

  @Override
  public Source open(Duration lease) {
    return source("group", config().visibilityTimeout(lease));
  }

  @Override
  public void add(String... bodies) {
    Stream.of(bodies)
        .forEach(body -> client.xadd(stream, StreamEntryID.NEW_ENTRY, Map.of("payload", body)));
  }

  @Test
  void givesEveryGroupTheBacklogAndWhatRedisCliAdds() throws Exception {
    redis.cli("XADD", stream, "*", "payload", "{\"eventType\":\"early\"}");
    try (ConsumerLoop billing = started("billing", seen::add, config());
        ConsumerLoop replica = started("billing", seen::add, config());
        ConsumerLoop audit = started("audit", seen::add, config())) {
      redis.cli("XADD", stream, "*", "payload", "{\"eventType\":\"late\"}");
      eventually(
          () ->
              assertThat(billing.isDrained() && replica.isDrained() && audit.isDrained()).isTrue());
      audit.stop();
      assertThat(audit.awaitStop(ofSeconds(30))).isTrue();
    }

    assertThat(seen)
        .extracting(message -> message.json().path("eventType").asText())
        .containsExactlyInAnyOrder("early", "early", "late", "late");
    assertThat(client.xlen(stream)).isEqualTo(2);
  }

  @Test
  void publishesOneFieldAndNeverThrows() {
    assertThat(RedisStreams.streamName("x")).isEqualTo("x:stream");
    assertThat(streams.publishToStream(stream, Map.of("price", "$5"))).isTrue();
    assertThat(streams.publishNotification(List.of(1))).isTrue();
    assertThat(streams.publishToStream(stream, new Object())).isFalse();
    client.set(stream + "-text", "not a stream");
    assertThat(streams.publishToStream(stream + "-text", 1)).isFalse();

    assertThat(client.xrange(stream, "-", "+"))
        .extracting(StreamEntry::getFields)
        .containsExactly(Map.of("payload", "{\"price\":\"$5\"}"));
    assertThat(client.xrevrange("notify:stream", "+", "-", 1).get(0).getFields())
        .isEqualTo(Map.of("payload", "[1]"));
  }

  @Test
  void runsAllThatADeadConsumerWithAnotherNameHeld() {
    add(IntStream.range(0, 10).mapToObj(i -> "m" + i).toArray(String[]::new));
    client.xgroupCreate(stream, "group", new StreamEntryID(0, 0), false);
    client.xreadGroup(
        "group",
        "dead",
        XReadGroupParams.xReadGroupParams(),
        Map.of(stream, StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY));

    try (ConsumerLoop loop =
        started("group", seen::add, config().visibilityTimeout(ofSeconds(1)))) {
      eventually(() -> assertThat(loop.isDrained()).isTrue());
    }

    assertThat(seen).hasSize(10).extracting(Message::receiveCount).containsOnly(2);
  }

  @Test
  void sweepsPastPagesOfEntriesThatAreHeldForLater() {
    add(IntStream.range(0, 1101).mapToObj(i -> "m" + i).toArray(String[]::new));
    Source source = source("group", config());
    List<Delivery> held = source.receive(1101);
    source.release(
        held.stream()
            .map(one -> new Source.Hold(one.handle(), ofHours(one.equals(held.get(1100)) ? 0 : 1)))
            .toList());

    assertThat(source.receive(10)).extracting(one -> one.message().body()).containsExactly("m1100");
  }

  @Test
  void movesAnEntryToTheDeadLetterStreamAfterMaxDeliveries() {
    add("bad");
    MessageIterator failing =
        message -> {
          seen.add(message);
          throw new IllegalStateException();
        };
    try (ConsumerLoop loop =
        started("group", failing, config().visibilityTimeout(ofMillis(500)).maxDeliveries(2))) {
      eventually(() -> assertThat(loop.isDrained()).isTrue());
    }

    assertThat(seen).hasSize(2);
    assertThat(client.xrange(stream + ":dead", "-", "+"))
        .extracting(StreamEntry::getFields)
        .containsExactly(
            Map.of(
                "payload",
                "bad",
                "mailroom.entry",
                seen.get(0).id(),
                "mailroom.group",
                "group",
                "mailroom.deliveries",
                "2"));
  }

  @Test
  void reclaimsOthersWhileAnEntryCannotBeDeadLettered() {
    client.set(stream + ":dead", "not a stream");
    add("spent");
    Source source = source("group", config().maxDeliveries(2).visibilityTimeout(ofMillis(1)));
    eventually(
        () -> assertThat(source.receive(1)).anyMatch(one -> one.message().receiveCount() == 2));
    add("other");

    eventually(
        () ->
            assertThat(source.receive(2))
                .anyMatch(
                    one ->
                        one.message().body().equals("other") && one.message().receiveCount() == 2));
    eventually(() -> assertThat(log.text()).contains("stay pending"));
  }

  @Test
  void drainsARedisThatIsFull() {
    try (TestRedis own = new TestRedis(false)) {
      Transport topic = RedisStreams.on(own.client()).topic(config().build());
      topic.create(Set.of("group"));
      RedisStreams.on(own.client()).publishToStream(stream, 1);
      own.client().configSet("maxmemory", "1");

      assertThat(topic.source("t", "group").receive(1)).hasSize(1);
    }
  }

  @Test
  void trimsOnlyWhatEveryNamedGroupHasAcknowledged() {
    add("a", "b", "c", "d");
    StreamConfig.Builder trimming = config().trimFor(List.of("quick", "slow"));
    Source quick = source("quick", trimming);
    quick.acknowledge(quick.receive(4).stream().map(Delivery::handle).toList());
    source("quick", trimming).receive(1);
    assertThat(client.xlen(stream)).isEqualTo(4);

    Source slow = source("slow", config());
    List<Delivery> held = slow.receive(3);
    slow.acknowledge(List.of(held.get(0).handle(), held.get(2).handle()));
    source("quick", trimming).receive(1);

    assertThat(client.xrange(stream, "-", "+"))
        .extracting(entry -> entry.getFields().get("payload"))
        .containsExactly("b", "c", "d");
  }

  @Test
  void saysSoWhenAnotherProgramTrimsAPendingEntry() {
    add("a");
    Source source = source("group", config().visibilityTimeout(ofMillis(1)));
    source.receive(1);
    client.xtrim(stream, 0, false);

    eventually(() -> assertThat(source.receive(1).isEmpty() && source.isEmpty()).isTrue());
    eventually(() -> assertThat(log.text()).contains("trimmed or deleted 1 entries"));
  }

  @Test
  void appliesEntriesThatAreTrimmedWhileItHoldsThemThroughAnOutage() {
    add("a", "b", "c");
    source("group", config()).verify();
    AtomicBoolean down = new AtomicBoolean(true);
    MessageIterator iterator =
        message -> {
          if (down.get()) {
            throw new Outage("the store is down");
          }
          seen.add(message);
        };
    try (ConsumerLoop loop = started("group", iterator, config().visibilityTimeout(ofSeconds(2)))) {
      eventually(() -> assertThat(client.xpending(stream, "group").getTotal()).isEqualTo(3));
      client.xtrim(stream, 0, false);
      // The heartbeat takes an entry off the list once it has copied it.
      eventually(() -> assertThat(client.xpending(stream, "group").getTotal()).isZero());
      down.set(false);

      eventually(
          () ->
              assertThat(seen).extracting(Message::body).containsExactlyInAnyOrder("a", "b", "c"));
      eventually(() -> assertThat(loop.isDrained()).isTrue());
    }
  }

  @Test
  void handsATrimmedEntryToTheNextConsumerWhenItStops() {
    client.xadd(
        stream.getBytes(UTF_8),
        XAddParams.xAddParams(),
        Map.of(
            "payload".getBytes(UTF_8),
            "a".getBytes(UTF_8),
            "raw".getBytes(UTF_8),
            new byte[] {-1}));
    List<Message> held = new CopyOnWriteArrayList<>();
    MessageIterator waiting =
        message -> {
          held.add(message);
          throw new Outage("the store is down");
        };
    try (ConsumerLoop first = started("group", waiting, config())) {
      eventually(() -> assertThat(held).isNotEmpty());
      client.xtrim(stream, 0, false);
      first.stop();
    }

    Message again = source("group", config()).receive(1).get(0).message();

    assertThat(again)
        .extracting(
            Message::id,
            Message::body,
            Message::sentAt,
            Message::position,
            Message::attributes,
            Message::attributeTypes)
        .containsExactly(
            held.get(0).id(),
            "a",
            held.get(0).sentAt(),
            held.get(0).position(),
            Map.of("raw", "/w=="),
            Map.of("raw", "Binary"));
  }

  @Test
  void keepsATrimmedEntryFromOthersWhileItRunsAndRetriesItWhenThatFails() {
    add("a");
    CountDownLatch fail = new CountDownLatch(1);
    MessageIterator failing =
        message -> {
          seen.add(message);
          fail.await();
          throw new IllegalStateException();
        };
    try (ConsumerLoop loop =
        started("group", failing, config().visibilityTimeout(ofSeconds(2)).maxDeliveries(2))) {
      eventually(() -> assertThat(seen).hasSize(1));
      client.xtrim(stream, 0, false);
      eventually(() -> assertThat(client.xlen(stream + ":redrive:group")).isOne());
      assertThat(source("group", config()).receive(1)).isEmpty();
      fail.countDown();

      eventually(() -> assertThat(client.xlen(stream + ":dead")).isOne());
      eventually(() -> assertThat(loop.isDrained()).isTrue());
    }
    assertThat(seen).extracting(Message::id).hasSize(2).containsOnly(seen.get(0).id());
  }

  @Test
  void saysOnceHowManyEntriesWereTrimmedBeforeTheGroupReadThem() {
    add("a", "b", "c", "d");
    Source first = source("group", config());
    first.acknowledge(List.of(first.receive(1).get(0).handle()));
    client.xtrim(stream, 1, false);

    Source next = source("group", config());
    next.acknowledge(List.of(next.receive(1).get(0).handle()));
    client.xtrim(stream, 0, false);
    source("group", config()).receive(1);

    steadily(
        () ->
            assertThat(log.entries())
                .singleElement()
                .asString()
                .contains("2 entries before the group group had read them"));
  }

  @Test
  void keepsBytesThatAreNotTextAndFieldsBesideThePayload() {
    client.xadd(
        stream.getBytes(UTF_8),
        XAddParams.xAddParams(),
        Map.of(
            "payload".getBytes(UTF_8),
            new byte[] {'{', -1},
            "k".getBytes(UTF_8),
            "v".getBytes(UTF_8)));

    Message message = source("group", config()).receive(1).get(0).message();

    assertThat(message.body()).isEmpty();
    assertThat(message.attributes()).isEqualTo(Map.of("payload", "e/8=", "k", "v"));
  }

  @Test
  void ordersVersionsByEntryAlsoWithinAMillisecond() {
    for (int i = 1; i <= 30; i++) {
      client.xadd(
          stream, new StreamEntryID(1_700_000_000_000L, i), Map.of("payload", "{\"n\":" + i + "}"));
    }
    MemoryStore store = new MemoryStore();
    Inbox inbox =
        Inbox.of(store, "w", (message, changes) -> changes.upsert("t", 1, message.json()));

    try (ConsumerLoop loop = started("group", inbox, config())) {
      eventually(() -> assertThat(loop.isDrained()).isTrue());
    }

    assertThat(store.documents("t")).containsExactly(BsonDocument.parse("{_id: 1, n: 30}"));
  }

  @Test
  void blocksOutsideTheCallersPool() {
    ConnectionPoolConfig pool = new ConnectionPoolConfig();
    pool.setMaxTotal(1);
    try (RedisClient small =
            RedisClient.builder().hostAndPort("127.0.0.1", redis.port()).poolConfig(pool).build();
        ConsumerLoop loop =
            RedisStreams.on(small)
                .consumer("group", seen::add, StreamConfig.forStream(stream).build())) {
      loop.start();

      eventually(() -> assertThat(small.info("clients")).contains("blocked_clients:1"));
      add("a");
      eventually(() -> assertThat(seen).hasSize(1));
    }
  }

  @Test
  void carriesOnAfterRedisRestartsAndAfterItLosesTheGroup() {
    try (TestRedis own = new TestRedis(true);
        RedisStreams ownStreams = RedisStreams.open(own.url());
        ConsumerLoop loop = ownStreams.consumer("group", seen::add, config().build())) {
      loop.start();
      assertThat(ownStreams.publishToStream(stream, 1)).isTrue();
      eventually(() -> assertThat(loop.isDrained()).isTrue());
      own.takeDown();
      eventually(() -> assertThat(log.text()).contains("Redis cannot be reached"));
      assertThat(ownStreams.publishToStream(stream, 0)).isFalse();
      own.bringBack();
      own.client().del(stream);
      RedisStreams.on(own.client()).publishToStream(stream, 2);

      eventually(() -> assertThat(seen).extracting(Message::body).containsExactly("1", "2"));
    }
  }

  @Test
  void namesWrongCredentialsAndABadUrlWithoutThePassword() {
    try (RedisStreams wrong = RedisStreams.open(redis.url().replace("//", "//nobody:secret@"))) {
      assertThatThrownBy(wrong.topic(config().build()).source("t", "g")::verify)
          .hasMessageEndingWith("Redis refused the credentials");
    }
    assertThatThrownBy(() -> RedisStreams.open("redis://u:secret #@127.0.0.1"))
        .hasMessageContaining("is not valid")
        .hasMessageNotContaining("secret");
    assertThat(new RedisUrl("rediss://u:secret@127.0.0.1/2").address())
        .hasToString("127.0.0.1:6379");
    assertThat(new RedisUrl("redis://redis/0").address()).hasToString("redis:6379");
  }

  private StreamConfig.Builder config() {
    return StreamConfig.forStream(stream).waitTime(Duration.ZERO).logger(log.logger());
  }

  private Source source(String group, StreamConfig.Builder config) {
    return streams.topic(config.build()).source("topic", group);
  }

  private ConsumerLoop started(
      String group, MessageIterator iterator, StreamConfig.Builder config) {
    ConsumerLoop loop = streams.consumer(group, iterator, config.build());
    loop.start();
    return loop;
  }
}
