package dev.mailroom.operations.internal;

import dev.mailroom.Decoder;
import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.Edits;
import dev.mailroom.store.internal.failed.TextSearch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells whether a message mentions a text, also once its topic's decoders have run on it. */
final class MessageSearch {
  /** The decoders whose work {@link TextSearch} does by itself. */
  private static final Set<String> TRANSPARENT = Set.of("base64", "gzip", "cloudevents");

  private final Deployment deployment;
  private final TextSearch text;
  private final Progress progress;
  private final Map<String, List<Decoder>> decoders = new HashMap<>();

  MessageSearch(Deployment deployment, String text, Progress progress) {
    this.deployment = deployment;
    this.text = new TextSearch(text);
    this.progress = progress;
  }

  /** Returns the names of the topics whose bodies cannot be read without their decoders. */
  Set<String> opaqueTopics() {
    return deployment.topics().stream()
        .filter(this::isOpaque)
        .flatMap(topic -> Stream.concat(Stream.of(topic.name()), topic.otherNames().stream()))
        .collect(Collectors.toSet());
  }

  private boolean isOpaque(Deployment.Topic topic) {
    return !TRANSPARENT.containsAll(topic.encodings());
  }

  boolean matches(FailedMessage failed) {
    Message message = failed.message();
    return text.isIn(failed)
        || matchesDecoded(message)
        || Edits.originalBody(message)
            .filter(body -> matchesDecoded(message.toBuilder().body(body).build()))
            .isPresent();
  }

  boolean matches(OutboxRecord record) {
    return text.isIn(record)
        || matchesDecoded(
            Message.builder(record.topic(), record.id(), record.body())
                .attributes(record.attributes())
                .build());
  }

  private boolean matchesDecoded(Message stored) {
    Message message = stored;
    for (Decoder decoder : decoders.computeIfAbsent(stored.topic(), this::decodersOf)) {
      try {
        message = decoder.decode(message);
      } catch (Reject unreadable) {
        // No worker can read it either, so what has been searched is all that it holds.
        return false;
      } catch (Exception e) {
        if (e instanceof InterruptedException) {
          Thread.currentThread().interrupt();
        }
        addGap(
            stored.topic(),
            e instanceof Outage ? Text.firstLine(e) : "a decoder threw " + e.getClass().getName());
        return false;
      }
      if (text.isIn(message)) {
        return true;
      }
    }
    return false;
  }

  private List<Decoder> decodersOf(String name) {
    try {
      return deployment
          .topicReadAs(name)
          .filter(this::isOpaque)
          .map(topic -> deployment.decoders(topic.name()))
          .orElse(List.of());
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
