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

/** Converts between a stored BSON value and a message body. */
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

  /** Returns the value that {@link #toMessage} turns into this body, or into equivalent JSON. */
  public static BsonValue fromBody(String body) {
    try {
      BsonValue value = JsonToBson.any(body);
      Storable.check(value);
      return value.isString() ? new BsonString(body) : value;
    } catch (Reject staysText) {
      return new BsonString(body);
    }
  }

  /** Returns the message's original BSON if it came from MongoDB, and else parses its body. */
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

  /** Returns the event types at a path, which may hold an array. An integer becomes its digits. */
  public static List<String> eventTypes(BsonDocument document, String path) {
    BsonValue value = FieldPaths.at(document, path);
    return (value instanceof BsonArray array ? array.stream() : Stream.ofNullable(value))
        .filter(type -> type.isString() || Values.isWhole(type))
        .map(BsonToJson::plain)
        .toList();
  }
}
