package dev.mailroom.sqs;

import dev.mailroom.Publisher;
import dev.mailroom.Queues;
import dev.mailroom.Source;
import dev.mailroom.Transport;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A topic on SQS: one queue, or a queue for each channel, which an SNS topic may feed. */
public final class SqsTransport implements Transport {
  private final Queues<SqsQueue> queues;
  private final Publisher publisher;
  private final boolean isFed;

  private SqsTransport(Queues<SqsQueue> queues, @Nullable Publisher feed) {
    this.queues = queues;
    this.isFed = feed != null;
    this.publisher =
        feed == null ? new FanOut(queues.all().stream().map(SqsQueue::publisher).toList()) : feed;
  }

  /** One queue, which serves one channel. */
  public static SqsTransport of(SqsConfig queue) {
    return of(Queues.single(queue));
  }

  /** A publish goes to each of the queues. */
  public static SqsTransport of(Queues<SqsConfig> queues) {
    return new SqsTransport(queues.map(SqsQueue::new), null);
  }

  /** A publish goes to the feed, such as an SNS topic that the queues subscribe to. */
  public static SqsTransport fedBy(Publisher feed, Queues<SqsConfig> queues) {
    return new SqsTransport(queues.map(SqsQueue::new), feed);
  }

  @Override
  public Publisher publisher() {
    return publisher;
  }

  @Override
  public Source source(String topic, String channel) {
    return new SqsSource(queues.of(channel), topic);
  }

  @Override
  public void checkChannels(Set<String> channels) {
    queues.map(queue -> queue.config.queue).checkChannels(channels);
  }

  /** Who publishes to a feed needs no rights on the queues behind it. */
  @Override
  public void verify() {
    if (!isFed) {
      queues.all().forEach(SqsQueue::verify);
    }
  }

  @Override
  public List<String> warnings() {
    return queues.all().stream()
        .flatMap(queue -> new QueueAdmin(queue).warnings().stream())
        .toList();
  }

  @Override
  public List<String> create(Set<String> channels) {
    return queues.all().stream().map(queue -> new QueueAdmin(queue).create()).toList();
  }

  /** Its queues, as subscribers of this SNS topic. */
  public List<FedQueue> queuesFedBy(String topicArn) {
    return queues.all().stream().map(queue -> new FedQueue(queue, topicArn)).toList();
  }

  /** The dead-letter queue of a channel's queue, if it has one. */
  public Optional<SqsDeadLetters> deadLetters(String channel) {
    return new QueueAdmin(queues.of(channel)).deadLetters();
  }

  @Override
  public void close() {
    queues.all().forEach(SqsQueue::close);
  }
}
