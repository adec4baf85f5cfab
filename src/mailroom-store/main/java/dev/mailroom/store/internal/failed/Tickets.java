package dev.mailroom.store.internal.failed;

import dev.mailroom.Message;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.spi.FailedHead;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/**
 * Creates tickets: small messages that tell a loop to run a failed message again. That message
 * stays in the store until it is applied, so it may have any size, and a lost ticket loses nothing.
 */
public final class Tickets {
  private Tickets() {}

  /**
   * Creates a ticket. On a FIFO queue it joins the end of the failed message's group.
   *
   * @param overrides whether the message replaces stored versions that would stop it
   */
  public static Outgoing of(FailedHead failed, boolean overrides) {
    Map<String, String> attributes = new HashMap<>();
    attributes.put(Message.REDRIVE, failed.key());
    attributes.put(Message.STANDS_FOR, "" + Math.min(failed.size(), 9_999_999));
    if (overrides) {
      attributes.put(Version.OVERRIDE, "true");
    }
    return new Outgoing(UUID.randomUUID().toString(), failed.group(), "{}", attributes);
  }
}
