package dev.mailroom.spi;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a source physically reads.
 *
 * @param channel the channel of a collection or the group of a stream, and null for a queue
 */
public record Origin(Address address, @Nullable String channel) {
  public boolean matches(Origin other) {
    return address.matches(other.address) && Objects.equals(channel, other.channel);
  }
}
