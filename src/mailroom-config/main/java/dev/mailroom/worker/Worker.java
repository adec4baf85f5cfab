package dev.mailroom.worker;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.spi.EventTypes;
import dev.mailroom.store.Changes;
import dev.mailroom.store.Inbox;
import dev.mailroom.store.InboxIterator;
import dev.mailroom.store.Remove;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Target;
import dev.mailroom.worker.internal.Routes;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An iterator with a name and its subscriptions. Each method gives a changed copy. */
public final class Worker {
  private final String name;
  private final InboxIterator effects;

  /** Set if it has no effects on a store, and so can run without one. */
  private final @Nullable MessageIterator plain;

  private final List<Subscription> subscriptions;
  private final UnaryOperator<Inbox> inbox;
  final LoopOptions options;

  private Worker(String name, InboxIterator effects, @Nullable MessageIterator plain) {
    this(name, effects, plain, List.of(), UnaryOperator.identity(), LoopOptions.builder().build());
  }

  private Worker(
      String name,
      InboxIterator effects,
      @Nullable MessageIterator plain,
      List<Subscription> subscriptions,
      UnaryOperator<Inbox> inbox,
      LoopOptions options) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("a worker's name must not be empty");
    }
    this.name = name;
    this.effects = effects;
    this.plain = plain;
    this.subscriptions = subscriptions;
    this.inbox = inbox;
    this.options = options;
  }

  /** A worker whose writes and publications commit once. {@link Routes} is such an iterator. */
  public static Worker of(String name, InboxIterator iterator) {
    return new Worker(name, iterator, null);
  }

  /** A worker that ends the flow. With a store it still gets marks, and dead letters in failed. */
  public static Worker of(String name, MessageIterator iterator) {
    return new Worker(name, (message, changes) -> iterator.handle(message), iterator);
  }

  /** Subscribes on the channel that has the worker's name. */
  public Worker from(String topic) {
    return from(topic, name);
  }

  public Worker from(String topic, String channel) {
    List<Subscription> more =
        Stream.concat(subscriptions.stream(), Stream.of(new Subscription(topic, channel)))
            .distinct()
            .toList();
    return new Worker(name, effects, plain, more, inbox, options);
  }

  /** Adjusts its inbox, as in {@code inbox -> inbox.withIdField("id")}. */
  public Worker inbox(UnaryOperator<Inbox> adjustment) {
    return new Worker(
        name, effects, plain, subscriptions, one -> adjustment.apply(inbox.apply(one)), options);
  }

  /** The options of each subscription's loop. Those on a transport's config do not apply. */
  public Worker options(LoopOptions changed) {
    return new Worker(name, effects, plain, subscriptions, inbox, changed);
  }

  public String name() {
    return name;
  }

  public List<Subscription> subscriptions() {
    return subscriptions;
  }

  /** What runs on one subscription's messages: the schema, the inbox and the worker's iterator. */
  public MessageIterator iterator(Topic topic, String channel, @Nullable InboxStore store) {
    return store == null ? withoutStore(topic, channel) : withStore(topic, channel, store);
  }

  Optional<EventTypes> eventTypes(String topic) {
    return effects.eventTypes(topic);
  }

  private MessageIterator withStore(Topic topic, String channel, InboxStore store) {
    Inbox once = inbox.apply(Inbox.of(store, name, new Checked(topic, effects))).onChannel(channel);
    return topic.collection().map(once::removingFrom).orElse(once);
  }

  private MessageIterator withoutStore(Topic topic, String channel) {
    MessageIterator iterator = plain;
    if (iterator == null
        || topic.collection().filter(own -> own.remove() != Remove.NONE).isPresent()) {
      throw new IllegalArgumentException(
          "the worker \"" + name + "\" commits changes, so the topology needs a store");
    }
    return message -> {
      topic.check(message);
      iterator.handle(message.toBuilder().channel(channel).build());
    };
  }

  private record Checked(Topic topic, InboxIterator effects) implements InboxIterator {
    @Override
    public boolean wants(Message message) {
      return effects.wants(message);
    }

    @Override
    public List<Target> targets() {
      return effects.targets();
    }

    @Override
    public boolean isPure() {
      return effects.isPure();
    }

    @Override
    public void handle(Message message, Changes changes) throws Exception {
      topic.check(message);
      effects.handle(message, changes);
    }
  }
}
