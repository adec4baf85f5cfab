package dev.mailroom.spring.internal.listener;

import dev.mailroom.MessageIterator;
import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.sqs.SqsConfig;
import dev.mailroom.sqs.SqsQueue;

/** The methods that share one queue, made into one iterator, with the config of its loop. */
public record QueueListener(String topic, SqsConfig config, MessageIterator iterator) {
  ConsumerLoop newLoop() {
    return new ConsumerLoop(new SqsQueue(config).source(), iterator, config.loop());
  }
}
