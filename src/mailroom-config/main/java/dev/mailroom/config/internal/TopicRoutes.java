package dev.mailroom.config.internal;

import dev.mailroom.Message;
import dev.mailroom.spi.EventTypes;
import dev.mailroom.store.Changes;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.internal.Routes;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A worker's routes, with each topic's own rule for messages that none of them matches. */
record TopicRoutes(Map<String, Routes> byTopic, Routes first) implements InboxIterator {
  @Override
  public boolean wants(Message message) {
    return routesFor(message).wants(message);
  }

  @Override
  public boolean isPure() {
    return first.isPure();
  }

  @Override
  public void handle(Message message, Changes changes) {
    routesFor(message).handle(message, changes);
  }

  @Override
  public List<Target> targets() {
    return first.targets();
  }

  @Override
  public Optional<EventTypes> eventTypes(String topic) {
    return byTopic.getOrDefault(topic, first).eventTypes(topic);
  }

  private Routes routesFor(Message message) {
    return byTopic.getOrDefault(message.topic(), first);
  }
}
