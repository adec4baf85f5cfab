package dev.mailroom.worker;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.spi.DocumentTransport;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Publication;
import dev.mailroom.store.spi.Target;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A named stream of messages that workers read and publish to. {@link
 * Topology.Builder#topic(String, Transport)} creates one for you.
 *
 * @param transport what carries the messages, such as an SQS queue
 * @param schema the schema that bodies must match when they are published and read, or null
 */
public record Topic(String name, Transport transport, @Nullable TopicSchema schema) {
  public Topic(String name, Transport transport) {
    this(name, transport, null);
  }

  /** Returns a publisher that skips the outbox. If one message is refused, it sends none. */
  public Publisher publisher() {
    Publisher unchecked = transport.publisher();
    return new Publisher() {
      @Override
      public List<Address> addresses() {
        return unchecked.addresses();
      }

      @Override
      public Optional<String> objection(Outgoing message) {
        return objectionTo(message.body()).or(() -> unchecked.objection(message));
      }

      @Override
      public Receipt publish(List<Outgoing> messages) {
        return messages.stream()
            .flatMap(message -> objection(message).stream())
            .findFirst()
            .map(objection -> new Receipt(List.of(), objection))
            .orElseGet(() -> unchecked.publish(messages));
      }
    };
  }

  /**
   * Adds the topic to a store's outbox. A {@link Topology} does this for each of its topics.
   *
   * @param isRead whether workers read the topic, so that documents published to a collection must
   *     carry their versions
   */
  public void addTo(InboxStore store, boolean isRead) {
    StoreOutbox outbox = StoreOutbox.of(store);
    DocumentTransport own = collection().filter(one -> one.isIn(store)).orElse(null);
    if (own != null) {
      outbox.addCollectionTopic(name, own.collection());
      if (isRead) {
        outbox.topics().carryVersions(name);
      }
    } else {
      outbox.addTopic(name, transport.publisher());
    }
    if (schema != null) {
      outbox.topics().addCheck(name, this::objectionTo);
    }
  }

  void check(Message message) {
    Optional<String> objection = objectionTo(message.body());
    if (objection.isPresent()) {
      throw new Reject(objection.get());
    }
  }

  private Optional<String> objectionTo(String body) {
    return schema == null ? Optional.empty() : schema.objection(body, addedFields());
  }

  /** Returns the fields that a collection adds to the documents that are published to it. */
  private List<String> addedFields() {
    Optional<String> name = collection().map(DocumentTransport::collection);
    if (name.equals(Optional.of(Publication.Insert.OUTBOX))) {
      return List.of(Target.ID, Publication.Insert.CREATED_AT);
    }
    return name.isPresent() ? List.of(Target.ID) : List.of();
  }

  Optional<DocumentTransport> collection() {
    return transport.unwrap(DocumentTransport.class);
  }
}
