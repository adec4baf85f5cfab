package dev.mailroom.mongodb.internal.queue;

import static dev.mailroom.mongodb.internal.MongoErrors.orOutage;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.FIRST_VISIBLE;
import static dev.mailroom.mongodb.internal.queue.QueueFormat.VISIBLE;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.store.internal.bson.Payloads;
import dev.mailroom.store.spi.Target;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;

/** A MongoDB queue as a source. A handle is a message's {@code ack} token. */
public record QueueSource(QueueCollection queue, String name) implements Source {
  /** Saves the first visible time before a claim overwrites it. The text form has no createdAt. */
  private static final BsonDocument KEEP_FIRST_VISIBLE =
      BsonDocument.parse(
          "{firstVisible: {$cond: [{$or: ['$tries', '$createdAt']}, '$firstVisible', '$visible']}}");

  @Override
  public SourceLimits limits() {
    return SourceLimits.of(QueueLeases.BATCH, 1, queue.options.visibility());
  }

  @Override
  public Optional<Origin> origin() {
    return Optional.of(new Origin(queue.connection.address(queue.name), null));
  }

  @Override
  public void verify() {
    queue.createIndexes();
  }

  @Override
  public List<Delivery> receive(int max) {
    return queue.claim(max, queue.options.visibility(), KEEP_FIRST_VISIBLE).stream()
        .map(this::toDelivery)
        .toList();
  }

  private Delivery toDelivery(BsonDocument claimed) {
    int tries = QueueFormat.tries(claimed);
    if (tries == 1) {
      claimed.put(FIRST_VISIBLE, claimed.get(VISIBLE));
    }
    String id = QueueFormat.id(claimed);
    Map<String, String> attributes = QueueFormat.attributes(claimed);
    String messageId = attributes.getOrDefault(Message.OUTBOX_ID, id);
    Message.Builder message =
        Payloads.toMessage(name, messageId, QueueFormat.payload(claimed))
            .attributes(attributes)
            .receiveCount(tries)
            .sentAt(QueueFormat.sentAt(claimed));
    if (claimed.isObjectId(Target.ID)) {
      // One producer's ids increase, which orders the messages that it adds within a millisecond.
      message.position(new Message.Position(null, new BigInteger(id, 16)));
    }
    return new Delivery(id, QueueLeases.token(claimed), message.build());
  }

  @Override
  public List<Result> acknowledge(List<String> handles) {
    boolean delete = queue.options.removeDone();
    return orOutage(() -> delete ? queue.leases.delete(handles) : queue.leases.markDone(handles));
  }

  @Override
  public List<Result> extend(List<Hold> holds) {
    return orOutage(() -> queue.leases.hold(holds));
  }

  @Override
  public List<Result> release(List<Hold> holds) {
    return extend(holds);
  }

  @Override
  public void redrive(List<Publisher.Outgoing> tickets) {
    queue.insert(tickets.stream().map(ticket -> queue.toDocument(ticket, Duration.ZERO)).toList());
  }

  @Override
  public Depth depth() {
    long inFlight = queue.count(QueueFormat.inFlightAt(Instant.now()));
    return new Depth(Math.max(0, queue.count(QueueFormat.NOT_DONE) - inFlight), inFlight);
  }

  @Override
  public boolean isEmpty() {
    return orOutage(() -> queue.collection.find(QueueFormat.NOT_DONE).first() == null);
  }
}
