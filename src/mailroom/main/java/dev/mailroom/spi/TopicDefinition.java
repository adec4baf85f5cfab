package dev.mailroom.spi;

import dev.mailroom.Outage;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.Queues;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One topic of a config file, as its {@link TopicKind} has read it. Only {@link #describe}, {@link
 * #queueOf} and {@link #open} are required.
 */
public interface TopicDefinition {
  /**
   * Describes its kind and address for people. This must work while a URL's variable is not set.
   */
  String describe();

  /**
   * Identifies the queue that a channel reads. A file in which two channels give the same text is
   * refused, because each would miss the messages that the other takes. The text is compared across
   * all topics and kinds, so start it with the kind's name. Include the channel only if each
   * channel gets its own copy of every message.
   *
   * @throws IllegalArgumentException if the channel has nothing to read
   */
  String queueOf(String channel);

  /** Makes the transport, which should connect only when it is used. */
  Transport open(TopicContext context);

  /** Returns its transport for a local run. If this is empty, the run uses a topic in memory. */
  default Optional<Transport> openLocally(TopicContext context) {
    return Optional.empty();
  }

  /** Whether {@link #open} makes no connection and no id, and so suits a SnapStart snapshot. */
  default boolean opensWithoutConnecting() {
    return false;
  }

  /** The names that its messages report as their topic when they are read without a config. */
  default List<String> bareNames() {
    return List.of();
  }

  /** The channels that have a queue, whether or not the file has a worker for them. */
  default Set<String> queueChannels() {
    return Set.of();
  }

  /** The SQS queue of each channel, for Lambda and for the embedded SQS of a local run. */
  default Optional<Queues<Address>> sqsQueues() {
    return Optional.empty();
  }

  /** Present if the topic is a collection, which keeps its documents for several workers. */
  default Optional<Collection> collection() {
    return Optional.empty();
  }

  /**
   * Checks what only running needs, such as a URL, without asking any server.
   *
   * @param storeKind the first key of the store's kind, such as {@code mongodb}
   * @param isRead whether a worker of the file reads the topic
   */
  default void check(String storeKind, boolean isRead) {}

  /** Returns why no topic of this kind can take the message, without asking any server. */
  default Optional<String> objection(Outgoing message) {
    return Optional.empty();
  }

  /**
   * Makes the checks of {@code check --connect} that the transport cannot make itself. It returns
   * warnings, or throws {@link Outage}.
   */
  default List<String> verify(Transport transport) {
    return List.of();
  }

  /** Creates for {@code init} what the transport cannot, and returns a line for each thing. */
  default List<String> create(Transport transport) {
    return List.of();
  }

  /**
   * A topic that is a collection.
   *
   * @param isInStore whether it is in the store's own database
   * @param removes whether its workers delete documents from it
   */
  record Collection(String name, boolean isInStore, boolean removes) {}
}
