package dev.mailroom.consume.internal;

import dev.mailroom.Interceptor;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.internal.Decoding;
import dev.mailroom.internal.IteratorSelector;
import dev.mailroom.spi.DeadLetterSink;
import java.util.List;
import java.util.Optional;

/** Runs an interceptor around an iterator, which may be an inbox. */
record Intercepted(Interceptor interceptor, MessageIterator next) implements MessageIterator {

  /** Puts interceptors around an iterator but behind its decoders, so they get decoded messages. */
  static MessageIterator around(MessageIterator iterator, List<Interceptor> interceptors) {
    if (interceptors.isEmpty()) {
      return iterator;
    }
    if (iterator instanceof Decoding decoding) {
      return new Decoding(decoding.decoders(), around(decoding.next(), interceptors));
    }
    if (iterator instanceof IteratorSelector selector) {
      return message -> around(selector.select(message), interceptors).handle(message);
    }
    return new Intercepted(
        interceptors.get(0), around(iterator, interceptors.subList(1, interceptors.size())));
  }

  @Override
  public void handle(Message message) throws Exception {
    interceptor.intercept(message, next);
  }

  @Override
  public Optional<DeadLetterSink> deadLetterSink() {
    return next.deadLetterSink();
  }
}
