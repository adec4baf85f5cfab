package dev.mailroom.store.internal;

import dev.mailroom.Message;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.spi.Removal;
import dev.mailroom.store.spi.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An inbox's settings, which decide a message's id, channel, targets and removal.
 *
 * @param channel set where the inbox serves one subscription of a topology
 */
public record InboxOptions(
    String worker,
    @Nullable String channel,
    @Nullable IdField idField,
    Map<String, Target> targets,
    String collection,
    Remove remove) {
  public InboxOptions withIdField(List<String> paths) {
    return new InboxOptions(worker, channel, new IdField(paths), targets, collection, remove);
  }

  public InboxOptions withChannel(String name) {
    return new InboxOptions(worker, name, idField, targets, collection, remove);
  }

  public InboxOptions with(Target target) {
    Map<String, Target> more = new HashMap<>(targets);
    more.put(target.name(), target);
    return new InboxOptions(worker, channel, idField, Map.copyOf(more), collection, remove);
  }

  public InboxOptions removing(String from, Remove which) {
    return new InboxOptions(worker, channel, idField, targets, from, which);
  }

  public Message identify(Message received) {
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

  public Target target(String name) {
    Target target = targets.get(name);
    return target == null ? Target.named(name) : target;
  }

  /** Returns the removal of the message's document, or null if remove is below the given one. */
  public @Nullable Removal removal(Message message, Remove atLeast) {
    return remove.compareTo(atLeast) < 0 || !message.isDocument()
        ? null
        : new Removal(collection, Payloads.document(message));
  }
}
