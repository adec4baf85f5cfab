package dev.mailroom;

/** Where a new channel of a collection or a stream starts. */
public enum ChannelStart {
  /** The channel reads everything that the source holds. */
  BEGINNING,
  /** The channel reads only what is written after its first start. */
  NOW
}
