package dev.mailroom.internal;

import dev.mailroom.Decoder;
import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.spi.DeadLetterSink;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Runs decoders in front of an iterator, which may be an inbox. */
public record Decoding(List<Decoder> decoders, MessageIterator next) implements MessageIterator {
  /** The decoders that settings can name. */
  public static final Map<String, Supplier<Decoder>> BUILT_IN =
      Map.of("base64", Decoder::base64, "gzip", Decoder::gzip, "cloudevents", Decoder::cloudEvents);

  public static MessageIterator before(MessageIterator next, List<Decoder> decoders) {
    return decoders.isEmpty() ? next : new Decoding(decoders, next);
  }

  @Override
  public void handle(Message received) throws Exception {
    DeadLetterSink sink = next.deadLetterSink().orElse(null);
    if (received.isTicket()) {
      // A ticket has no body of the sender's. The failed message that it names must be decoded.
      if (sink == null || !sink.redrive(received, this)) {
        next.handle(received);
      }
      return;
    }
    if (sink != null) {
      // A wrapper may hide the inbox from the loop, which needs it if a decoder fails.
      received.attempt().reachedInbox(sink);
    }
    Message message = received;
    for (Decoder decoder : decoders) {
      message = decoder.decode(message);
    }
    if (message.isText() && !(received.isText() && message.body().equals(received.body()))) {
      message.attempt().reserveMemory(MemoryBudget.parsedSize(message.body()));
    }
    next.handle(PinnedId.carry(received, message));
  }

  @Override
  public Optional<DeadLetterSink> deadLetterSink() {
    return next.deadLetterSink();
  }
}
