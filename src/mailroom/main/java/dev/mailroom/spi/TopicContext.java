package dev.mailroom.spi;

import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** What a {@link TopicDefinition} can use of the program that opens it. */
public interface TopicContext {
  /** The channels that the file's workers read of this topic. */
  Set<String> channels();

  /** A client that all topics with an equal key share, and that is closed when the program ends. */
  <T extends AutoCloseable> T shared(Class<T> type, String key, Supplier<T> opener);

  /** Opens the store, and returns it or a part such as its connection, if one has this type. */
  <T> Optional<T> fromStore(Class<T> type);

  /** A collection of the store as a topic that can only be published to. */
  Transport storeCollection(String name);

  /** A builder with the program's own adjustments on top, such as the client of a local SQS. */
  <B> B adjusted(Class<B> type, B builder);

  /** Whether a local run has an SQS to talk to. */
  boolean hasLocalSqs();
}
