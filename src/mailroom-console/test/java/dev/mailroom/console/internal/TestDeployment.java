package dev.mailroom.console.internal;

import dev.mailroom.Decoder;
import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.memory.MemoryTopic;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Refusal;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.spi.InboxStore;
import java.time.Instant;
import java.util.List;

/** One worker, "billing", on a topic and a store in memory. Nothing runs the worker. */
final class TestDeployment implements Deployment {
  final MemoryStore store = new MemoryStore();
  final MemoryTopic orders = new MemoryTopic();

  /** These run before each use of the store or the topic, to inject a fault or a wait. */
  volatile Runnable beforeStore = () -> {};

  volatile Runnable beforeTransport = () -> {};

  /** Whether the topic has a decoder whose class is missing. */
  volatile boolean lacksDecoder;

  TestDeployment() {
    store.outbox().addTopic("orders", orders);
  }

  /** Stores a message that failed at this time, and returns its key. */
  String fail(Message message, Exception error, Instant time) {
    FailedMessage now = FailedMessage.of("billing", message.id(), message, error, 1);
    FailedMessage failed =
        new FailedMessage("billing", message.id(), message, now.reason(), now.error(), 1, time);
    store.addFailed(failed);
    return failed.key();
  }

  String fail(String id, String body, String reason) {
    Message message = Message.builder("orders", id, body).build();
    return fail(message, new Reject(reason), Instant.now().minusSeconds(1));
  }

  @Override
  public InboxStore store() {
    beforeStore.run();
    return store;
  }

  @Override
  public List<Deployment.Topic> topics() {
    List<String> encodings = lacksDecoder ? List.of("shop.Avro") : List.of();
    return List.of(
        new Deployment.Topic(
            "orders", "in memory", List.of("billing"), false, List.of(), encodings));
  }

  @Override
  public List<Decoder> decoders(String topic) {
    throw new Refusal("there is no class shop.Avro");
  }

  @Override
  public List<Deployment.Worker> workers() {
    var reads = List.of(new Deployment.Subscription("orders", "billing"));
    return List.of(new Deployment.Worker("billing", reads, List.of("orders"), List.of()));
  }

  @Override
  public Transport transport(String topic) {
    beforeTransport.run();
    return orders;
  }
}
