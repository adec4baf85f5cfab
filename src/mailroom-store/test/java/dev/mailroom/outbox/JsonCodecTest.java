package dev.mailroom.outbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.PropertyNamingStrategy;
import dev.mailroom.JsonCodec;
import dev.mailroom.Message;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.store.Inbox;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class JsonCodecTest {
  record Parcel(String trackingCode) {}

  private static final Parcel PARCEL = new Parcel("p1");

  private final MemoryStore store = new MemoryStore();
  private final MemoryTopic parcels = new MemoryTopic();

  @BeforeEach
  void addTopics() {
    store.outbox().addTopic("parcels", parcels).addCollectionTopic("log", "log");
    store.outbox().useJson(codec(PropertyNamingStrategies.SNAKE_CASE));
  }

  @Test
  void theOutboxWritesWithItsCodec() {
    store.transact(tx -> tx.publish("parcels", PARCEL));
    store.addToOutbox("parcels", null, PARCEL);
    store.addToOutbox("log", null, PARCEL);
    store.outbox().flush();

    assertThat(parcels.bodies()).hasSize(2).containsOnly("{\"tracking_code\":\"p1\"}");
    assertThat(store.documents("log").get(0)).containsKey("tracking_code");
  }

  @Test
  void anIteratorPublishesWithItsLoopsCodec() throws Exception {
    Message message =
        Message.builder("in", "1", "{\"tracking-code\": \"p1\"}")
            .codec(codec(PropertyNamingStrategies.KEBAB_CASE))
            .build();

    store.inbox("own", (one, tx) -> tx.publish("parcels", one.json(Parcel.class))).handle(message);
    Inbox.of(store, "staged", (one, changes) -> changes.publish("parcels", one.json(Parcel.class)))
        .handle(message);
    store.outbox().flush();

    assertThat(parcels.bodies()).hasSize(2).containsOnly("{\"tracking-code\":\"p1\"}");
  }

  private static JsonCodec codec(PropertyNamingStrategy naming) {
    return JsonCodec.of(new ObjectMapper().setPropertyNamingStrategy(naming));
  }
}
