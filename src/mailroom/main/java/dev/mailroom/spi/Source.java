package dev.mailroom.spi;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where messages come from. A received message is leased: hidden from other consumers until it is
 * acknowledged or the lease ends.
 *
 * <p>Every method is called from many threads at once and must return or throw within a deadline of
 * its own. The first line of an exception's message is logged. {@link #acknowledge}, {@link
 * #extend} and {@link #release} answer with one result for each entry, in order.
 *
 * <p>{@code SourceConformance} in the artifact {@code mailroom-test} tests a source.
 */
public interface Source extends AutoCloseable {
  /** The system attribute that names the channel, where a source's own name does not tell it. */
  String CHANNEL = "Channel";

  /** The name of its topic, which its messages report and logs use. */
  String name();

  /** The sizes and times that the loop keeps to. {@link SourceLimits#of} suits most sources. */
  SourceLimits limits();

  /** What it physically reads, so that a store can tell a renamed source from another. */
  default Optional<Origin> origin() {
    return Optional.empty();
  }

  /** Present where a new channel could read the source's history again. */
  default Optional<ChannelAdmin> channelAdmin() {
    return Optional.empty();
  }

  /** Present if the source keeps messages after they are acknowledged, so they can be replayed. */
  default Optional<History> history() {
    return Optional.empty();
  }

  /**
   * Tells the source, before the first receive, which event types its worker takes. Empty means all
   * types. A source that keeps its messages can then hold the others back until the worker has a
   * route for them.
   */
  default void takeOnly(Optional<EventTypes> types) {}

  /**
   * Creates what the source needs, such as indexes. Throws an {@link Outage} if it cannot be read.
   */
  default void verify() {}

  /** Takes up to {@code max} messages, those of one group in order. It may wait for the first. */
  List<Delivery> receive(int max);

  /** Removes messages for good. */
  List<Result> acknowledge(List<String> handles);

  /** Keeps messages hidden for their duration from now. */
  List<Result> extend(List<Hold> holds);

  /** Gives messages back, to be delivered again after their duration. */
  List<Result> release(List<Hold> holds);

  /**
   * Adds messages for this source's channel alone, or throws {@link Outage}. Each is a small ticket
   * that names a failed message in its attributes, so it must be delivered with those.
   */
  void redrive(List<Publisher.Outgoing> tickets);

  /** Counts its messages. This may take time in proportion to their number. */
  Depth depth();

  /** Whether nothing is left, counting delayed messages and those that others hold. */
  default boolean isEmpty() {
    return depth().equals(new Depth(0, 0));
  }

  /** Ends its background work and its own connections. */
  @Override
  default void close() {}

  /**
   * How many messages a source has.
   *
   * @param waiting those that nobody holds, delayed ones included
   */
  record Depth(long waiting, long inFlight) {}

  /**
   * What a source offers.
   *
   * @param maxReceive the most messages in one receive
   * @param maxSettle the most entries in one acknowledge, extend or release
   * @param maxPolls the most receives that gain from being under way at once
   * @param receivesAhead how many full receives to keep in hand, to last until the next answer
   * @param lease how long a receive hides a message
   * @param longestLease how long after the receive a message can stay hidden at most
   * @param supersedes whether a postponed message must wait at the source, where it can be replaced
   */
  record SourceLimits(
      int maxReceive,
      int maxSettle,
      int maxPolls,
      int receivesAhead,
      Duration lease,
      Duration longestLease,
      boolean supersedes) {
    /**
     * The limits of a source that can hide a message for any time.
     *
     * @param batch the most messages in one receive, acknowledge, extend or release
     */
    public static SourceLimits of(int batch, int maxPolls, Duration lease) {
      return new SourceLimits(batch, batch, maxPolls, 4, lease, Duration.ofDays(36_500), false);
    }

    /**
     * Returns these limits for a source where a newer message can replace one that is given back.
     */
    public SourceLimits superseding() {
      return new SourceLimits(
          maxReceive, maxSettle, maxPolls, receivesAhead, lease, longestLease, true);
    }
  }

  /**
   * A received message.
   *
   * @param sourceId the source's own id, the same on every delivery
   * @param handle what settles this delivery. Once the message is delivered again, extending with
   *     this handle must give {@link Result#STALE}.
   * @param message has the attributes that were published, the same id and {@code sentAt} on every
   *     delivery, and a {@code receiveCount} that starts at 1. Its id must be the {@link
   *     Message#OUTBOX_ID} attribute where it has one, or the inbox would apply a record that the
   *     relay sent twice a second time.
   */
  record Delivery(String sourceId, String handle, Message message) {}

  /**
   * How long a delivery stays hidden.
   *
   * @param message the delivery's message, for a source that may have lost its own copy meanwhile
   */
  record Hold(String handle, Duration duration, @Nullable Message message) {
    public Hold(String handle, Duration duration) {
      this(handle, duration, null);
    }
  }

  /** What became of one entry. */
  enum Result {
    DONE,
    /** The request failed for now, and the loop will repeat it. */
    TRY_AGAIN,
    /** The handle is no longer good, so trying again is pointless. */
    STALE
  }
}
