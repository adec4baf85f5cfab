package dev.mailroom;

/** Where a new channel of a collection or a stream starts. */
public enum ChannelStart {
  /** It takes all that the source holds. */
  BEGINNING,
  /** It takes only what is written after its first start. */
  NOW
}
