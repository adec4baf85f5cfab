package dev.mailroom;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.internal.Text;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Passes each message to the handler for its event type, with the body as that handler's class. It
 * is immutable, so {@code on} and {@code ignoreUnmatched} return a changed copy.
 *
 * <pre>{@code
 * TypedDispatch<PostgresTransaction> events = TypedDispatch.<PostgresTransaction>byField("type")
 *     .on("placed", OrderPlaced.class, (order, message, tx) -> insert(tx.connection(), order))
 *     .on("paid", OrderPaid.class, (payment, message, tx) -> settle(tx.connection(), payment));
 * Inbox inbox = store.inbox("orders", events::handle);
 * }</pre>
 *
 * @param <T> what the handlers write with: {@code Changes}, or a store's kind of transaction
 */
public final class TypedDispatch<T> {
  /** Your code for one event type. */
  @FunctionalInterface
  public interface Handler<E, T> {
    void handle(E event, Message message, T tx) throws Exception;
  }

  /** Your code for one event type, if it writes nothing to the store. */
  @FunctionalInterface
  public interface PlainHandler<E> {
    void handle(E event, Message message) throws Exception;
  }

  private interface Call<T> {
    void run(Message message, T tx) throws Exception;
  }

  private record Entry<T>(Call<T> call, @Nullable MessageIterator plain) {}

  private final String place;
  private final Function<Message, Optional<String>> typeOf;
  private final Map<String, Entry<T>> entries;
  private final boolean ignoresUnmatched;

  private TypedDispatch(
      String place,
      Function<Message, Optional<String>> typeOf,
      Map<String, Entry<T>> entries,
      boolean ignoresUnmatched) {
    this.place = place;
    this.typeOf = typeOf;
    this.entries = entries;
    this.ignoresUnmatched = ignoresUnmatched;
  }

  /** Reads the type, which is text or an integer, at this dotted path in the body. */
  public static <T> TypedDispatch<T> byField(String path) {
    String pointer = "/" + path.replace("~", "~0").replace("/", "~1").replace('.', '/');
    Function<Message, Optional<String>> typeOf =
        message ->
            Optional.of(message.json().at(pointer))
                .filter(type -> type.isTextual() || type.isIntegralNumber())
                .map(JsonNode::asText);
    return new TypedDispatch<>("the field \"" + path + "\"", typeOf, Map.of(), false);
  }

  /** Reads the type from a message attribute, such as {@code ce-type} for a CloudEvent. */
  public static <T> TypedDispatch<T> byAttribute(String name) {
    return new TypedDispatch<>(
        "the attribute \"" + name + "\"",
        message -> Optional.ofNullable(message.attributes().get(name)),
        Map.of(),
        false);
  }

  /**
   * Adds the handler of a type. A second handler for it throws {@link IllegalArgumentException}.
   */
  public <E> TypedDispatch<T> on(String type, Class<E> body, Handler<E, T> handler) {
    return with(
        type, new Entry<>((message, tx) -> handler.handle(message.json(body), message, tx), null));
  }

  /** Adds a handler that writes nothing to the store. */
  public <E> TypedDispatch<T> on(String type, Class<E> body, PlainHandler<E> handler) {
    return on(type, message -> handler.handle(message.json(body), message));
  }

  /** Adds a handler that reads the body itself. */
  public TypedDispatch<T> on(String type, MessageIterator handler) {
    return with(type, new Entry<>((message, tx) -> handler.handle(message), handler));
  }

  private TypedDispatch<T> with(String type, Entry<T> entry) {
    Map<String, Entry<T>> more = new HashMap<>(entries);
    if (more.put(type, entry) != null) {
      throw new IllegalArgumentException("the event type \"" + type + "\" has two handlers");
    }
    return new TypedDispatch<>(place, typeOf, more, ignoresUnmatched);
  }

  /**
   * Acknowledges a message whose type has no handler, where the default is to reject it. A message
   * with no type at all is still rejected.
   */
  public TypedDispatch<T> ignoreUnmatched() {
    return new TypedDispatch<>(place, typeOf, entries, true);
  }

  /** Runs the message's handler. Pass {@code dispatch::handle} to an inbox. */
  public void handle(Message message, T tx) throws Exception {
    Entry<T> entry = entryOf(message);
    if (entry != null) {
      entry.call.run(message, tx);
    }
  }

  /**
   * Returns an iterator for a processor that has no store.
   *
   * @throws IllegalStateException if a handler takes a transaction
   */
  public MessageIterator withoutStore() {
    entries.forEach(
        (type, entry) -> {
          if (entry.plain == null) {
            throw new IllegalStateException(
                "the handler of \"" + type + "\" takes a transaction, so it needs an inbox");
          }
        });
    return message -> {
      Entry<T> entry = entryOf(message);
      if (entry != null) {
        Objects.requireNonNull(entry.plain).handle(message);
      }
    };
  }

  /** Returns null for a message that is ignored. */
  private @Nullable Entry<T> entryOf(Message message) {
    String type =
        typeOf.apply(message).orElseThrow(() -> new Reject("there is no event type in " + place));
    Entry<T> entry = entries.get(type);
    // Ignoring a redriven message would remove its only copy from failed.
    if (entry == null
        && (!ignoresUnmatched || message.systemAttributes().containsKey(Message.REDRIVEN))) {
      throw new Reject("no handler for " + Text.eventType(type));
    }
    return entry;
  }
}
