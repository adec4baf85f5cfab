package dev.mailroom.consume.internal;

import dev.mailroom.MessageIterator;
import dev.mailroom.spi.DeadLetterSink;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the inbox behind a wrapper such as {@code message -> inbox.handle(decode(message))}. */
final class WrappedInbox {
  private WrappedInbox() {}

  /** Returns the sink of the only inbox that the iterator is, or holds through other iterators. */
  static Optional<DeadLetterSink> sinkOf(MessageIterator iterator) {
    Set<DeadLetterSink> sinks = new HashSet<>();
    collect(iterator, Collections.newSetFromMap(new IdentityHashMap<>()), sinks);
    return sinks.size() == 1 ? sinks.stream().findFirst() : Optional.empty();
  }

  private static void collect(
      MessageIterator iterator, Set<MessageIterator> seen, Set<DeadLetterSink> sinks) {
    Optional<DeadLetterSink> own = iterator.deadLetterSink();
    own.ifPresent(sinks::add);
    if (own.isPresent() || !seen.add(iterator)) {
      return;
    }
    for (Class<?> type = iterator.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (valueOf(field, iterator) instanceof MessageIterator wrapped) {
          collect(wrapped, seen, sinks);
        }
      }
    }
  }

  private static @Nullable Object valueOf(Field field, Object owner) {
    try {
      return !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()
          ? field.get(owner)
          : null;
    } catch (IllegalAccessException closedModule) {
      return null;
    }
  }
}
