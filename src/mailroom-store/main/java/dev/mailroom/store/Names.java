package dev.mailroom.store;

import dev.mailroom.ChannelStart;

/**
 * Tells the store what a changed name means. The store remembers which queue, stream or collection
 * each name stands for, and refuses to start after an ambiguous change. Call these methods on
 * {@link Store#names} before you start any processor or relay.
 */
public interface Names {
  /**
   * States that a topic has moved from the queue, stream or collection with this name. The topic
   * keeps its marks, and its timers and unsent records go to its new destination.
   */
  Names movedFrom(String topic, String formerName);

  /** States that a channel of a collection or stream is new, not renamed, and where it starts. */
  Names newChannel(String topic, String channel, ChannelStart start);

  /** States that a target's documents are ready for a new docIdField in place of the given one. */
  Names formerDocIdField(String target, String... docIdField);
}
