package dev.mailroom.store.internal.bson;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** Turns what MongoDB holds into a message's body, and back. */
public final class Payloads {
  private Payloads() {}

  /** Starts a message. A string is the body itself, and any other value is written as JSON. */
  public static Message.Builder toMessage(String topic, String id, BsonValue payload) {
    if (payload.isString()) {
      return Message.builder(topic, id, payload.asString().getValue());
    }
    Message.Builder message = Message.builder(topic, id, BsonToJson.text(payload));
    return payload.isDocument() ? message.bson(bytes(payload.asDocument())) : message;
  }

  /** The value that {@link #toMessage} turns into this body, or into the same JSON. */
  public static BsonValue fromBody(String body) {
    try {
      BsonValue value = JsonToBson.any(body);
      Storable.check(value);
      return value.isString() ? new BsonString(body) : value;
    } catch (Reject staysText) {
      return new BsonString(body);
    }
  }

  /** A message's document: with its own types if it came from MongoDB, else read from the body. */
  public static BsonDocument document(Message message) {
    Optional<BsonDocument> typed = message.bson().map(Payloads::fromBytes);
    return typed.orElseGet(() -> JsonToBson.document(message.body()));
  }

  public static BsonDocument fromBytes(byte[] bytes) {
    return Storable.decode(new RawBsonDocument(bytes));
  }

  public static byte[] bytes(BsonDocument document) {
    ByteBuffer buffer = new RawBsonDocument(document, Storable.CODEC).getByteBuffer().asNIO();
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }

  /**
   * The event type at a path, or each of an array of them: a string, or the digits of an integer.
   */
  public static List<String> eventTypes(BsonDocument document, String path) {
    BsonValue value = FieldPaths.at(document, path);
    return (value instanceof BsonArray array ? array.stream() : Stream.ofNullable(value))
        .filter(type -> type.isString() || Values.isWhole(type))
        .map(BsonToJson::plain)
        .toList();
  }
}
