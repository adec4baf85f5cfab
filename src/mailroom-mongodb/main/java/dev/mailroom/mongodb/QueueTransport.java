package dev.mailroom.mongodb;

import dev.mailroom.Outage;
import dev.mailroom.Publisher;
import dev.mailroom.Queues;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.mongodb.internal.Database;
import dev.mailroom.mongodb.internal.MongoErrors;
import dev.mailroom.mongodb.internal.queue.QueueCollection;
import dev.mailroom.mongodb.internal.queue.QueueFormat;
import dev.mailroom.mongodb.internal.queue.QueueSource;
import dev.mailroom.mongodb.spi.DirectPublisher;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;

/** A topic on MongoDB queues, for a {@code Topology}. It is thread-safe. */
public final class QueueTransport implements Transport, DirectPublisher {
  private final Queues<QueueCollection> queues;

  private QueueTransport(Queues<MongoQueue> queues) {
    this.queues = queues.map(one -> one.queue);
  }

  /** Returns a topic on one queue, which can serve only one channel. */
  public static QueueTransport of(MongoQueue queue) {
    return of(Queues.single(queue));
  }

  /** Returns a topic with a queue for each channel. Publishing adds a message to every queue. */
  public static QueueTransport of(Queues<MongoQueue> queues) {
    return new QueueTransport(queues);
  }

  @Override
  public Publisher publisher() {
    return this;
  }

  @Override
  public Source source(String topic, String channel) {
    return new QueueSource(queues.of(channel), topic);
  }

  @Override
  public void checkChannels(Set<String> channels) {
    queues.map(queue -> queue.collection.getNamespace()).checkChannels(channels);
  }

  @Override
  public void verify() {
    queues.all().forEach(QueueCollection::verify);
    queues.all().forEach(queue -> MongoErrors.orOutage(queue.collection::estimatedDocumentCount));
  }

  @Override
  public List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    for (QueueCollection queue : queues.all()) {
      queue.connection.expiryWarning(queue.name).ifPresent(warnings::add);
      if (queue.options.deadQueue() != null) {
        Transport.lowDeliveryLimitWarning("maxRetries", queue.options.maxRetries())
            .ifPresent(warnings::add);
      }
    }
    return warnings.stream().distinct().toList();
  }

  @Override
  public List<String> create(Set<String> channels) {
    List<String> lines =
        queues.all().stream().map(queue -> queue.connection.create(queue.name)).toList();
    queues.all().forEach(QueueCollection::createIndexes);
    return lines;
  }

  @Override
  public List<Address> addresses() {
    return queues.all().stream().map(queue -> queue.connection.address(queue.name)).toList();
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    try {
      QueueFormat.checked(toDocument(queues.all().get(0), message));
      return Optional.empty();
    } catch (Reject e) {
      return Optional.of(Text.firstLine(e));
    }
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    try {
      for (QueueCollection queue : queues.all()) {
        queue.insert(messages.stream().map(one -> toDocument(queue, one)).toList());
      }
      return new Receipt(messages, null);
    } catch (Outage e) {
      return messages.size() == 1 && MongoErrors.isDocumentError(e.getCause())
          ? Receipt.refusing(List.of(), messages.get(0), Text.firstLine(e))
          : new Receipt(List.of(), Text.firstLine(e));
    }
  }

  @Override
  public boolean isOn(MongoConnection connection) {
    return queues.all().stream()
        .allMatch(queue -> queue.connection.isSameAs(Database.of(connection)));
  }

  @Override
  public Map<String, BsonDocument> documents(Outgoing message) {
    Map<String, BsonDocument> documents = new HashMap<>();
    queues.all().forEach(queue -> documents.put(queue.name, toDocument(queue, message)));
    return documents;
  }

  private static BsonDocument toDocument(QueueCollection queue, Outgoing message) {
    return queue.toDocument(message, queue.options.delay());
  }
}
