package dev.mailroom.memory.internal;

import dev.mailroom.memory.MemoryStore;
import dev.mailroom.spi.Notes;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The notes of a {@link MemoryStore}. None expires. */
public final class MemoryNotes implements Notes {
  private final Map<String, String> texts = new ConcurrentHashMap<>();

  @Override
  public Optional<String> get(String key) {
    return Optional.ofNullable(texts.get(key));
  }

  @Override
  public boolean replace(
      String key, @Nullable String expected, String text, @Nullable Duration lifetime) {
    return expected == null
        ? texts.putIfAbsent(key, text) == null
        : texts.replace(key, expected, text);
  }

  @Override
  public void remove(String key) {
    texts.remove(key);
  }
}
