package dev.mailroom.spring.internal.listener;

import dev.mailroom.MessageIterator;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsQueue;
import java.util.List;

/**
 * The methods that share one queue, made into one iterator, with the config of its loop.
 *
 * @param decoders the names of the config's decoders
 * @param isEnabled whether this process reads the queue
 */
public record QueueListener(
    String topic,
    SqsConfig config,
    MessageIterator iterator,
    List<String> decoders,
    boolean isEnabled) {
  ConsumerLoop newLoop() {
    return new ConsumerLoop(new SqsQueue(config).source(), iterator, config.loop());
  }
}
