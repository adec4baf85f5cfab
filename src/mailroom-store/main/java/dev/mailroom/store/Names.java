package dev.mailroom.store;

import dev.mailroom.ChannelStart;

/**
 * The store remembers which queue, stream or collection each name stands for, and refuses to start
 * after a change whose meaning it cannot tell. These methods state the meaning. Call them before
 * anything starts.
 */
public interface Names {
  /**
   * States that a topic is the same flow as on the queue, stream or collection of this name. It
   * keeps its marks, and its unsent records go to where it is now.
   */
  Names movedFrom(String topic, String formerName);

  /**
   * States that a channel of a collection or a stream is new and no rename, and where it starts.
   */
  Names newChannel(String topic, String channel, ChannelStart start);

  /** States that a target's documents are ready for another docIdField in place of this one. */
  Names formerDocIdField(String target, String... docIdField);
}
