package dev.mailroom.consume.internal;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.consume.LoopOptions;
import dev.mailroom.internal.Decoding;
import dev.mailroom.internal.IteratorSelector;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Tracer;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The steps that every message of one loop goes through: its channel, the decoders, the
 * interceptors, the iterator and the dead-letter sink. A redriven message takes the same steps. It
 * is thread-safe.
 */
public final class MessagePath {
  private static final int MAX_SINKS = 16;

  private final LoopOptions options;
  private final Source source;
  private final @Nullable Origin origin;
  private volatile @Nullable Runnable closer;
  private final MessageIterator iterator;
  private final MessageIterator chain;
  private final @Nullable DeadLetterSink ownSink;

  /** The configured sink, followed by those that runs have found behind a wrapper. */
  private final CopyOnWriteArrayList<DeadLetterSink> sinks = new CopyOnWriteArrayList<>();

  public MessagePath(Source source, MessageIterator iterator, LoopOptions options) {
    this.options = options;
    this.source = source;
    this.iterator = iterator;
    this.origin = source.origin().orElse(null);
    this.chain =
        Decoding.before(Intercepted.around(iterator, options.interceptors()), options.decoders());
    DeadLetterSink named = options.deadLetterSink();
    this.ownSink = named != null ? named : WrappedInbox.sinkOf(iterator).orElse(null);
    if (ownSink != null) {
      sinks.add(ownSink);
    }
  }

  /** Asks the store to check the source's names. After one success it does nothing. */
  public void open() {
    if (closer == null && ownSink != null) {
      synchronized (this) {
        closer = closer == null ? ownSink.open(source, options.channel()) : closer;
      }
    }
  }

  public void close() {
    Runnable opened = closer;
    if (opened != null) {
      opened.run();
    }
  }

  /** Returns the received message with the loop's channel, mapper and origin, for one run. */
  Message prepare(Message received, Attempt attempt) {
    Message.Builder message =
        received.toBuilder().attempt(attempt).mapper(options.mapper()).codec(options.codec());
    if (options.channel() != null) {
      message.channel(options.channel());
    }
    return (origin == null ? message : message.origin(origin)).build();
  }

  /** See {@link MessageIterator#isSelfContained}. A user's interceptor may do anything. */
  boolean isSelfContained(Message message) {
    MessageIterator step = iterator;
    while (step instanceof Decoding || step instanceof IteratorSelector) {
      step =
          step instanceof Decoding decoding
              ? decoding.next()
              : ((IteratorSelector) step).select(message);
    }
    return step.isSelfContained()
        && options.interceptors().stream().allMatch(Tracer.class::isInstance);
  }

  /** Returns the sink for a message that fails before it reaches an inbox. */
  @Nullable DeadLetterSink firstSink() {
    return sinks.isEmpty() ? null : sinks.get(0);
  }

  boolean isOwn(DeadLetterSink sink) {
    return sink.equals(ownSink);
  }

  /** Returns true for a new sink. The list is bounded, as each message may make its own inbox. */
  boolean learn(DeadLetterSink sink) {
    return sinks.size() < MAX_SINKS && sinks.addIfAbsent(sink);
  }

  /** Runs the message. For a redrive ticket, it runs the failed message that the ticket names. */
  void handle(Message message, Consumer<DeadLetterSink> redrivenFrom) throws Exception {
    if (message.isTicket()) {
      for (DeadLetterSink sink : sinks) {
        redrivenFrom.accept(sink);
        if (sink.redrive(message, chain)) {
          return;
        }
      }
    }
    chain.handle(message);
  }
}
