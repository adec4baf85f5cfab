package dev.mailroom.config.internal;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.internal.IteratorSelector;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.spi.Notes;
import dev.mailroom.spi.Source;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Passes a message to the worker's inbox for its topic, or to the first if none matches. */
record TopicSwitch(Map<String, MessageIterator> byTopic)
    implements IteratorSelector, DeadLetterSink {
  @Override
  public MessageIterator select(Message message) {
    return iteratorOf(message.topic());
  }

  @Override
  public Optional<DeadLetterSink> deadLetterSink() {
    return Optional.of(this);
  }

  @Override
  public Runnable open(Source source, @Nullable String channel) {
    return sinkOf(source.name()).open(source, channel);
  }

  @Override
  public boolean accept(Message message, Throwable failure, int attempts) {
    return sinkOf(message.topic()).accept(message, failure, attempts);
  }

  @Override
  public boolean redrive(Message ticket, MessageIterator iterator) throws Exception {
    return sinkOf(ticket.topic()).redrive(ticket, iterator);
  }

  @Override
  public Notes notes() {
    return sinkOf("").notes();
  }

  private MessageIterator iteratorOf(String topic) {
    return byTopic.getOrDefault(topic, byTopic.values().iterator().next());
  }

  private DeadLetterSink sinkOf(String topic) {
    return iteratorOf(topic).deadLetterSink().orElseThrow();
  }
}
