package dev.mailroom.test;

import dev.mailroom.Publisher;
import dev.mailroom.spi.Address;
import dev.mailroom.store.Store;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/** A topic that keeps what it accepts, and refuses what a test tells it to. */
final class Destination implements Publisher {
  static final int LONGEST_BODY = 1 << 20;

  private final List<Address> addresses;
  private final List<Outgoing> accepted = new CopyOnWriteArrayList<>();
  private volatile Predicate<Outgoing> refused = message -> false;

  Destination(Address... addresses) {
    this.addresses = List.of(addresses);
  }

  /** Adds a new destination to a store's outbox as this topic. */
  static Destination addTo(Store store, String topic) {
    Destination destination = new Destination();
    store.outbox().addTopic(topic, destination);
    return destination;
  }

  void refuse(Predicate<Outgoing> rule) {
    refused = rule;
  }

  List<Outgoing> messages() {
    return List.copyOf(accepted);
  }

  List<String> bodies() {
    return accepted.stream().map(Outgoing::body).toList();
  }

  List<String> bodiesOf(String key) {
    return accepted.stream()
        .filter(message -> key.equals(message.key()))
        .map(Outgoing::body)
        .toList();
  }

  @Override
  public List<Address> addresses() {
    return addresses;
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    return message.body().length() > LONGEST_BODY
        ? Optional.of("the body is too long")
        : Optional.empty();
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    List<Outgoing> taken = messages.stream().filter(refused.negate()).toList();
    accepted.addAll(taken);
    return new Receipt(taken, taken.size() == messages.size() ? null : "refused by the test");
  }
}
