package dev.mailroom.spi;

import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** What a {@link TopicDefinition} can use of the program that opens it. */
public interface TopicContext {
  /** The channels that the file's workers read of this topic. */
  Set<String> channels();

  /** Returns the client that all topics with this key share. It is closed when the program ends. */
  <T extends AutoCloseable> T shared(Class<T> type, String key, Supplier<T> opener);

  /** Opens the store, and returns the store or its part of this type, such as its connection. */
  <T> Optional<T> fromStore(Class<T> type);

  /** A collection of the store as a topic that can only be published to. */
  Transport storeCollection(String name);

  /** Applies the program's own settings to a builder, such as the client of a local SQS. */
  <B> B adjusted(Class<B> type, B builder);

  /** Whether a local run has an SQS to talk to. */
  boolean hasLocalSqs();
}
