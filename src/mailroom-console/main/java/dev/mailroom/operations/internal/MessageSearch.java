package dev.mailroom.operations.internal;

import dev.mailroom.Decoder;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Encodings;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.spi.PayloadStore;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.Edits;
import dev.mailroom.store.internal.failed.SkippedRecords;
import dev.mailroom.store.internal.failed.TextSearch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Tells whether a message mentions a text, as it came or after any of its topic's decoders. */
final class MessageSearch {
  private final Deployment deployment;
  private final TextSearch text;
  private final Progress progress;
  private final Map<String, String> encodedTopics;
  private final Map<String, List<Decoder>> decoders = new HashMap<>();

  /**
   * Prepares a search.
   *
   * @param encodedTopics the topics that have decoders, by the names that messages have for them
   */
  MessageSearch(
      Deployment deployment, Map<String, String> encodedTopics, String text, Progress progress) {
    this.deployment = deployment;
    this.encodedTopics = encodedTopics;
    this.text = new TextSearch(text);
    this.progress = progress;
  }

  /** Prepares a search of what the store holds. */
  static MessageSearch inStore(Deployment deployment, String text, Progress progress) {
    return new MessageSearch(deployment, EncodedTopics.inStore(deployment), text, progress);
  }

  /** Returns the names of the topics whose bodies a store cannot search by itself. */
  Set<String> encodedTopics() {
    return encodedTopics.keySet();
  }

  boolean matches(FailedMessage failed) {
    return text.isInFailure(failed) || Edits.versions(failed.message()).anyMatch(this::matches);
  }

  boolean matches(OutboxRecord record) {
    return matches(SkippedRecords.toMessage(record).build());
  }

  private boolean matches(Message stored) {
    Message message = stored;
    for (Decoder decoder : decoders.computeIfAbsent(stored.topic(), this::decodersOf)) {
      Message decoded = decode(decoder, message).orElse(null);
      if (decoded == null) {
        break;
      }
      // Base64 holds nothing but what it decodes to, and a short text occurs in it by chance.
      if (!decoder.equals(Encodings.BASE64) && !decoded.equals(message) && text.isIn(message)) {
        return true;
      }
      message = decoded;
    }
    return text.isIn(message);
  }

  private Optional<Message> decode(Decoder decoder, Message message) {
    try {
      return Optional.of(decoder.decode(message));
    } catch (Reject unreadable) {
      // Text is searched as it is. Bytes may still hide a mention, as gzip that is cut off does.
      if (!message.isText()) {
        addGap(message.topic(), "a decoder rejects their bytes; see `failed list --summary`");
      } else if (decoder instanceof PayloadStore) {
        addGap(message.topic(), "their bodies cannot be read from S3; see `failed list --summary`");
      }
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      addGap(
          message.topic(),
          e instanceof Outage ? Text.firstLine(e) : "a decoder threw " + e.getClass().getName());
    }
    return Optional.empty();
  }

  private List<Decoder> decodersOf(String name) {
    String topic = encodedTopics.get(name);
    try {
      return topic == null ? List.of() : deployment.decoders(topic);
    } catch (Refusal noClass) {
      addGap(name, Text.firstLine(noClass));
      return List.of();
    }
  }

  private void addGap(String topic, String why) {
    progress.addGap(
        "messages of \"%s\" were searched without being decoded: %s".formatted(topic, why));
  }
}
