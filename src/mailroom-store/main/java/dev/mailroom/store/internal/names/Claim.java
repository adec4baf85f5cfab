package dev.mailroom.store.internal.names;

import dev.mailroom.spi.ChannelAdmin;
import dev.mailroom.spi.Origin;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A reader's request to use a channel and topic name for an origin: a queue, stream or collection.
 *
 * @param channel its channel, or outside a topology its worker
 * @param readsAlone whether no other inbox gets the same deliveries; if so, another name for this
 *     origin is this reader's name before a rename
 * @param docIdFields the keys by which it writes each target, where they are known
 * @param admin present where the origin keeps a history that a new channel would read again
 */
public record Claim(
    String channel,
    String topic,
    Origin origin,
    boolean readsAlone,
    Map<String, Set<String>> docIdFields,
    Optional<ChannelAdmin> admin) {
  public Claim withOrigin(Origin other) {
    return new Claim(channel, topic, other, readsAlone, docIdFields, admin);
  }
}
