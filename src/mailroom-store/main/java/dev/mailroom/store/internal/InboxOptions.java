package dev.mailroom.store.internal;

import dev.mailroom.Message;
import dev.mailroom.internal.PinnedId;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An inbox's settings, which decide a message's id, channel, targets and removal.
 *
 * @param channel set where the inbox serves one subscription of a topology
 * @param check throws for a message that must not reach the user's code
 */
public record InboxOptions(
    String worker,
    @Nullable String channel,
    @Nullable IdField idField,
    Map<String, Target> targets,
    String collection,
    Remove remove,
    Consumer<Message> check) {
  public static InboxOptions of(String worker) {
    if (worker.isBlank()) {
      throw new IllegalArgumentException("a worker's name must not be empty");
    }
    return new InboxOptions(worker, null, null, Map.of(), "", Remove.NONE, message -> {});
  }

  public InboxOptions withIdField(List<String> paths) {
    return new InboxOptions(
        worker, channel, new IdField(paths), targets, collection, remove, check);
  }

  public InboxOptions withChannel(String name) {
    return new InboxOptions(worker, name, idField, targets, collection, remove, check);
  }

  public InboxOptions with(Target target) {
    Map<String, Target> more = new HashMap<>(targets);
    more.put(target.name(), target);
    return new InboxOptions(worker, channel, idField, Map.copyOf(more), collection, remove, check);
  }

  public InboxOptions removing(String from, Remove which) {
    return new InboxOptions(worker, channel, idField, targets, from, which, check);
  }

  public InboxOptions withCheck(Consumer<Message> next) {
    return new InboxOptions(
        worker, channel, idField, targets, collection, remove, check.andThen(next));
  }

  public Message identify(Message received) {
    Optional<String> pinned = PinnedId.of(received);
    if (pinned.isPresent()) {
      return received.toBuilder().id(pinned.get()).build();
    }
    return idField == null ? received : idField.identify(received);
  }

  /** Returns the message on this inbox's channel, which a topology's loop has already set. */
  public Message onChannel(Message message) {
    return channel == null || message.channel().equals(Optional.of(channel))
        ? message
        : message.toBuilder().channel(channel).build();
  }

  /** Returns the name that marks are stored under: the channel if there is one, else the worker. */
  String channelOr(@Nullable String ofMessage) {
    return channel == null ? Objects.requireNonNullElse(ofMessage, worker) : channel;
  }

  /** Returns the removal of the message's document, or null if remove is below the given one. */
  public @Nullable Removal removal(Message message, Remove atLeast) {
    return remove.compareTo(atLeast) < 0 || !message.isDocument()
        ? null
        : new Removal(collection, Payloads.document(message));
  }
}
