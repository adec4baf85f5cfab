package dev.mailroom.worker;

import dev.mailroom.Message;
import dev.mailroom.Publisher;
import dev.mailroom.Reject;
import dev.mailroom.outbox.spi.StoreOutbox;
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
 * A named flow of messages.
 *
 * @param schema checked on publish and on consume
 */
public record Topic(String name, Transport transport, @Nullable TopicSchema schema) {
  public Topic(String name, Transport transport) {
    this(name, transport, null);
  }

  /**
   * Sends straight to the transport, and sends nothing of a call if the schema refuses any of it.
   */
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
   * Lets a store's commits publish to it.
   *
   * @param isRead whether workers read it, for whom a collection's documents carry their versions
   */
  public void addTo(InboxStore store, boolean isRead) {
    StoreOutbox outbox = store.outbox();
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

  /** What a collection gives its documents. */
  private List<String> addedFields() {
    Optional<String> name = collection().map(DocumentTransport::collection);
    if (name.isEmpty()) {
      return List.of();
    }
    return name.get().equals(Publication.Plain.OUTBOX)
        ? List.of(Target.ID, Publication.Plain.CREATED_AT)
        : List.of(Target.ID);
  }

  Optional<DocumentTransport> collection() {
    return transport.unwrap(DocumentTransport.class);
  }
}
