package dev.mailroom.testing;

import dev.mailroom.Publisher;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/** A topic that keeps what it accepts, and refuses what a test tells it to. */
public final class Destination implements Publisher {
  private final List<Outgoing> accepted = new CopyOnWriteArrayList<>();
  private volatile Predicate<Outgoing> refused = message -> false;
  private volatile int longestMessage = Integer.MAX_VALUE;

  /** The rule may also block or throw, as a request can. */
  public void refuse(Predicate<Outgoing> rule) {
    refused = rule;
  }

  /** Makes it object to a message whose body and attribute values have more characters. */
  public void objectAbove(int characters) {
    longestMessage = characters;
  }

  public List<Outgoing> messages() {
    return List.copyOf(accepted);
  }

  public List<String> bodies() {
    return accepted.stream().map(Outgoing::body).toList();
  }

  public List<String> bodiesOf(String key) {
    return accepted.stream()
        .filter(message -> key.equals(message.key()))
        .map(Outgoing::body)
        .toList();
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    int length = message.body().length() + String.join("", message.attributes().values()).length();
    return length > longestMessage ? Optional.of("too long for the test") : Optional.empty();
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    List<Outgoing> taken = messages.stream().filter(refused.negate()).toList();
    accepted.addAll(taken);
    return new Receipt(taken, taken.size() == messages.size() ? null : "refused by the test");
  }
}
