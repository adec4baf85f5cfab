package dev.mailroom.spi;

import dev.mailroom.ChannelStart;
import java.util.Set;

/** Makes one channel of a source that keeps its history, such as a collection or a stream. */
public interface ChannelAdmin {
  /** Whether the server has this channel already. */
  boolean exists();

  /** Returns the source's other channels, if the server can tell that they are Mailroom's. */
  Set<String> others();

  /** Makes the channel, unless it exists. */
  void create(ChannelStart start);
}
