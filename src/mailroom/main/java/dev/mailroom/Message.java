package dev.mailroom;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.internal.Json;
import dev.mailroom.internal.Text;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.Origin;
import java.lang.reflect.Type;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One message, as an iterator gets it. It is immutable, and {@link #toString} shows no payload. To
 * make one in a test, use {@link #builder}.
 */
public final class Message {
  /** The attribute in which the outbox sends a record's id, which is the same on every try. */
  public static final String OUTBOX_ID = "mailroom.id";

  /** The attribute in which a redrive ticket gives the length of its failed message. */
  public static final String STANDS_FOR = "mailroom.size";

  /** The attribute in which a redrive ticket names its failed message. */
  public static final String REDRIVE = "mailroom.redrive";

  /** The system attribute that a message has while it is redriven. */
  public static final String REDRIVEN = "Redriven";

  private static final Pattern FAILED_KEY = Pattern.compile("[0-9a-f]{32}");

  private final String topic;
  private final String id;
  private final @Nullable String body;

  /** The body if a decoder has made it from bytes that are not UTF-8, and otherwise null. */
  private final byte @Nullable [] binary;

  private final Map<String, String> attributes;
  private final Map<String, String> attributeTypes;
  private final Map<String, String> systemAttributes;
  private final @Nullable String envelope;
  private final @Nullable String channel;
  private final byte @Nullable [] bson;
  private final int receiveCount;
  private final Instant sentAt;
  private final @Nullable Position position;
  private final @Nullable ObjectMapper mapper;
  private final @Nullable JsonCodec codec;
  private final Attempt attempt;
  private final @Nullable Origin origin;

  /**
   * A message's place in an ordered source. Later messages have a higher sequence.
   *
   * @param group messages of one group run one at a time; null if they may run side by side
   */
  public record Position(@Nullable String group, BigInteger sequence) {}

  private Message(Builder builder) {
    topic = builder.topic;
    id = builder.id;
    body = builder.body;
    binary = builder.binary;
    attributes = builder.attributes;
    attributeTypes = builder.attributeTypes;
    systemAttributes = builder.systemAttributes;
    envelope = builder.envelope;
    channel = builder.channel;
    bson = builder.bson;
    receiveCount = builder.receiveCount;
    sentAt = builder.sentAt == null ? Instant.now() : builder.sentAt;
    position = builder.position;
    mapper = builder.mapper;
    codec = builder.codec;
    attempt = builder.attempt;
    origin = builder.origin;
  }

  /** Starts a message, for a source or a test. */
  public static Builder builder(String topic, String id, String body) {
    return new Builder(topic, id, body);
  }

  /** The topic that it came from. Without a config file, that is the queue's name. */
  public String topic() {
    return topic;
  }

  /**
   * The id by which a repeat is recognised: the outbox's id, else the EventBridge or SNS id, else
   * the source's own. In an inbox with an {@code idField}, it is that field's value.
   */
  public String id() {
    return id;
  }

  /**
   * The body, out of its SNS envelope if it had one, and as any {@link Decoder} has left it. Throws
   * {@link Reject} unless it {@link #isText}.
   */
  public String body() {
    if (body == null) {
      throw new Reject(
          "the decoded body is not UTF-8 text; add the decoder that it lacks, or read it with bytes()");
    }
    return body;
  }

  /** The body's bytes. Those of text are UTF-8. */
  public byte[] bytes() {
    return binary == null ? body().getBytes(UTF_8) : binary.clone();
  }

  /** Whether the body is text. Only a {@link Decoder} makes one that is not. */
  public boolean isText() {
    return body != null;
  }

  /** The body as BSON, with its dates and ObjectIds, if it is a document from MongoDB. */
  public Optional<byte[]> bson() {
    return Optional.ofNullable(bson).map(byte[]::clone);
  }

  /** Whether it has {@link #bson}. */
  public boolean isDocument() {
    return bson != null;
  }

  /** Whether this is a redrive ticket: a small message that names one in {@code failed}. */
  public boolean isTicket() {
    String key = attributes.get(REDRIVE);
    return key != null && FAILED_KEY.matcher(key).matches();
  }

  /** The queue, stream or collection that it came from, if the source reports that. */
  public Optional<Origin> origin() {
    return Optional.ofNullable(origin);
  }

  /** The channel that it came on, in a topology. */
  public Optional<String> channel() {
    return Optional.ofNullable(channel);
  }

  /** The body as a tree whose numbers keep every digit. Throws {@link Reject} if it is not JSON. */
  public JsonNode json() {
    return Json.read(mapper(), Json.exactTrees(mapper()), body());
  }

  /** The body as a Java value. Throws {@link Reject} if it is not JSON or does not fit. */
  @SuppressWarnings("unchecked") // Class.cast would refuse the value of a primitive type.
  public <T> T json(Class<T> type) {
    return (T) json((Type) type);
  }

  /** As {@link #json(Class)}, for a generic type. */
  @SuppressWarnings("unchecked") // The value was read as that type.
  public <T> T json(TypeReference<T> type) {
    return (T) json(type.getType());
  }

  /** As {@link #json(Class)}, for a type that is known only at run time. */
  public Object json(Type type) {
    boolean isTree = type instanceof Class<?> plain && JsonNode.class.isAssignableFrom(plain);
    return codec == null || isTree ? Json.read(mapper(), type, body()) : codec.read(body(), type);
  }

  /** The attributes that the sender set. A binary value is in Base64. */
  public Map<String, String> attributes() {
    return attributes;
  }

  /** The declared type of each of the {@link #attributes}, such as {@code Number}. */
  public Map<String, String> attributeTypes() {
    return attributeTypes;
  }

  /** The attributes that the source set, such as SQS's {@code SenderId}. */
  public Map<String, String> systemAttributes() {
    return systemAttributes;
  }

  /** The SNS notification that the body came in, if any. */
  public Optional<String> envelope() {
    return Optional.ofNullable(envelope);
  }

  /** How often the source has delivered it, from 1. Retries inside Mailroom do not count. */
  public int receiveCount() {
    return receiveCount;
  }

  /** When it was first sent. */
  public Instant sentAt() {
    return sentAt;
  }

  /** When it reached its queue, which is after {@link #sentAt} if SNS or EventBridge sent it. */
  public Instant arrivedAt() {
    try {
      String millis = systemAttributes.get("SentTimestamp");
      return millis == null ? sentAt : Instant.ofEpochMilli(Long.parseLong(millis));
    } catch (NumberFormatException notFromSqs) {
      return sentAt;
    }
  }

  /** Its group and sequence, if the source is ordered. */
  public Optional<Position> position() {
    return Optional.ofNullable(position);
  }

  /** The codec behind {@link #json(Class)}, if the loop has one. */
  public Optional<JsonCodec> codec() {
    return Optional.ofNullable(codec);
  }

  /** The mapper for documents, which also reads the body unless there is a {@link #codec}. */
  public ObjectMapper mapper() {
    return mapper == null ? Json.mapper() : mapper;
  }

  /** The current run of the iterator. An inbox uses it to talk to the loop. */
  public Attempt attempt() {
    return attempt;
  }

  /** Returns a builder that starts with this message's values. */
  public Builder toBuilder() {
    Builder copy = new Builder(topic, id, body);
    copy.binary = binary;
    copy.attributes = attributes;
    copy.attributeTypes = attributeTypes;
    copy.systemAttributes = systemAttributes;
    copy.envelope = envelope;
    copy.channel = channel;
    copy.bson = bson;
    copy.receiveCount = receiveCount;
    copy.sentAt = sentAt;
    copy.position = position;
    copy.mapper = mapper;
    copy.codec = codec;
    copy.attempt = attempt;
    copy.origin = origin;
    return copy;
  }

  @Override
  public String toString() {
    return "message " + Text.oneLine(id) + " of " + topic;
  }

  /** Builds a {@link Message}; each setter matches the accessor of the same name. */
  public static final class Builder {
    private String topic;
    private String id;
    private @Nullable String body;
    private byte @Nullable [] binary;
    private Map<String, String> attributes = Map.of();
    private Map<String, String> attributeTypes = Map.of();
    private Map<String, String> systemAttributes = Map.of();
    private @Nullable String envelope;
    private @Nullable String channel;
    private byte @Nullable [] bson;
    private int receiveCount = 1;
    private @Nullable Instant sentAt;
    private @Nullable Position position;
    private @Nullable ObjectMapper mapper;
    private @Nullable JsonCodec codec;
    private Attempt attempt = Attempt.UNSUPERVISED;
    private @Nullable Origin origin;

    private Builder(String topic, String id, @Nullable String body) {
      this.topic = topic;
      this.id = id;
      this.body = body;
    }

    public Builder topic(String topic) {
      this.topic = topic;
      return this;
    }

    public Builder channel(@Nullable String channel) {
      this.channel = channel;
      return this;
    }

    public Builder bson(byte[] bson) {
      this.bson = bson.clone();
      return this;
    }

    public Builder id(String id) {
      this.id = id;
      return this;
    }

    /** This drops the BSON form of the old body. */
    public Builder body(String body) {
      this.body = body;
      this.binary = null;
      this.bson = null;
      return this;
    }

    /** Sets the body from bytes, which need not be text. */
    public Builder bytes(byte[] bytes) {
      try {
        return body(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
      } catch (CharacterCodingException notText) {
        this.body = null;
        this.binary = bytes.clone();
        this.bson = null;
        return this;
      }
    }

    public Builder attributes(Map<String, String> attributes) {
      this.attributes = attributes.isEmpty() ? Map.of() : Map.copyOf(attributes);
      return this;
    }

    public Builder attributeTypes(Map<String, String> attributeTypes) {
      this.attributeTypes = attributeTypes.isEmpty() ? Map.of() : Map.copyOf(attributeTypes);
      return this;
    }

    public Builder systemAttributes(Map<String, String> systemAttributes) {
      this.systemAttributes = Map.copyOf(systemAttributes);
      return this;
    }

    public Builder envelope(@Nullable String envelope) {
      this.envelope = envelope;
      return this;
    }

    public Builder receiveCount(int receiveCount) {
      this.receiveCount = receiveCount;
      return this;
    }

    public Builder sentAt(Instant sentAt) {
      this.sentAt = sentAt;
      return this;
    }

    public Builder position(@Nullable Position position) {
      this.position = position;
      return this;
    }

    public Builder mapper(@Nullable ObjectMapper mapper) {
      this.mapper = mapper;
      return this;
    }

    public Builder codec(@Nullable JsonCodec codec) {
      this.codec = codec;
      return this;
    }

    public Builder origin(@Nullable Origin origin) {
      this.origin = origin;
      return this;
    }

    public Builder attempt(Attempt attempt) {
      this.attempt = attempt;
      return this;
    }

    public Message build() {
      return new Message(this);
    }
  }
}
