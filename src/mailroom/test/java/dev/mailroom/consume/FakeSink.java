package dev.mailroom.consume;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.spi.Notes;
import dev.mailroom.spi.Source;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Stands in for a store, and passes each dead letter to the test. */
final class FakeSink implements DeadLetterSink, Notes {
  record DeadLetter(String body, Throwable failure, int attempts) {}

  private final Consumer<DeadLetter> listener;
  private final Map<String, String> notes = new ConcurrentHashMap<>();

  /** The listener may throw, as a store can. */
  FakeSink(Consumer<DeadLetter> listener) {
    this.listener = listener;
  }

  /** What the option {@code inbox} takes. */
  MessageIterator asInbox() {
    return new MessageIterator() {
      @Override
      public void handle(Message message) {}

      @Override
      public Optional<DeadLetterSink> deadLetterSink() {
        return Optional.of(FakeSink.this);
      }
    };
  }

  @Override
  public Runnable open(Source source, String channel) {
    return () -> {};
  }

  @Override
  public boolean accept(Message message, Throwable failure, int attempts) {
    listener.accept(new DeadLetter(message.body(), failure, attempts));
    return true;
  }

  @Override
  public boolean redrive(Message ticket, MessageIterator iterator) {
    return false;
  }

  @Override
  public Notes notes() {
    return this;
  }

  @Override
  public Optional<String> get(String key) {
    return Optional.ofNullable(notes.get(key));
  }

  @Override
  public boolean replace(String key, String expected, String text, Duration lifetime) {
    return expected == null
        ? notes.putIfAbsent(key, text) == null
        : notes.replace(key, expected, text);
  }

  @Override
  public void remove(String key) {
    notes.remove(key);
  }
}
