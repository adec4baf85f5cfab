package dev.mailroom.sqs;

import dev.mailroom.Publisher;
import dev.mailroom.Queues;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import dev.mailroom.sqs.internal.FanOut;
import dev.mailroom.sqs.internal.QueueAdmin;
import dev.mailroom.sqs.internal.QueueClient;
import dev.mailroom.sqs.internal.SqsQueues;
import dev.mailroom.sqs.internal.SqsSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The transport of a topology's {@code Topic} on SQS. It has one queue, or a queue for each
 * channel. An SNS topic may feed the queues.
 */
public final class SqsTransport implements Transport {
  private final Queues<QueueClient> queues;
  private final Publisher publisher;
  private final boolean isFed;

  private SqsTransport(Queues<QueueClient> queues, @Nullable Publisher feed) {
    this.queues = queues;
    this.isFed = feed != null;
    List<Publisher> each = queues.all().stream().map(QueueClient::publisher).toList();
    this.publisher = feed == null ? new FanOut(each) : feed;
  }

  /** One queue, which serves one channel. */
  public static SqsTransport of(SqsConfig queue) {
    return of(Queues.single(queue));
  }

  /** A publish goes to each of the queues. */
  public static SqsTransport of(Queues<SqsConfig> queues) {
    return new SqsTransport(queues.map(QueueClient::new), null);
  }

  /** A publish goes to the feed, such as an SNS topic that the queues subscribe to. */
  public static SqsTransport fedBy(Publisher feed, Queues<SqsConfig> queues) {
    return new SqsTransport(queues.map(QueueClient::new), feed);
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
    queues.map(queue -> queue.name).checkChannels(channels);
  }

  /** Queues behind a feed are not checked, as a publisher needs no rights on them. */
  @Override
  public void verify() {
    if (!isFed) {
      queues.all().forEach(QueueClient::verify);
    }
  }

  @Override
  public List<String> warnings() {
    return queues.all().stream().flatMap(one -> new QueueAdmin(one).warnings().stream()).toList();
  }

  @Override
  public List<String> create(Set<String> channels) {
    return queues.all().stream().map(queue -> new QueueAdmin(queue).create()).toList();
  }

  @Override
  public <T> Optional<T> unwrap(Class<T> type) {
    Stream<Object> parts = Stream.of(this, new SqsQueues(queues));
    return parts.filter(type::isInstance).map(type::cast).findFirst();
  }

  @Override
  public void close() {
    queues.all().forEach(QueueClient::close);
  }
}
