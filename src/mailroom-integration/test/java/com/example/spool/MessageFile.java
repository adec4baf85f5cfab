package com.example.spool;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.mailroom.Message;
import dev.mailroom.Publisher.Outgoing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;

/**
 * One message in a file. The name {@code ID_2.json} says that it has been received twice, and the
 * file's modification time says when it can be received again.
 */
record MessageFile(Path path) {
  private static final ObjectMapper JSON = new ObjectMapper();

  private record Content(String id, String body, Map<String, String> attributes, long sentAt) {}

  /** Writes under a temporary name first, so that no reader sees half a file. */
  static void create(Path folder, Outgoing message) throws IOException {
    long now = System.currentTimeMillis();
    Path draft = Files.createTempFile(folder, null, ".tmp");
    JSON.writeValue(
        draft.toFile(), new Content(message.id(), message.body(), message.attributes(), now));
    Files.move(draft, folder.resolve(UUID.randomUUID() + "_0.json"), ATOMIC_MOVE);
  }

  String name() {
    return path.getFileName().toString();
  }

  String id() {
    return name().substring(0, name().indexOf('_'));
  }

  int receives() {
    return Integer.parseInt(name().substring(name().indexOf('_') + 1, name().indexOf('.')));
  }

  boolean isHidden() {
    return path.toFile().lastModified() > System.currentTimeMillis();
  }

  void hideFor(Duration duration) throws IOException {
    Files.setLastModifiedTime(path, FileTime.from(Instant.now().plus(duration)));
  }

  /** Counts a receive by renaming the file. Of several readers that try at once, one succeeds. */
  MessageFile take(Duration lease) throws IOException {
    hideFor(lease);
    Path next = path.resolveSibling(id() + "_" + (receives() + 1) + ".json");
    return new MessageFile(Files.move(path, next, ATOMIC_MOVE));
  }

  Message read(String topic) throws IOException {
    Content content = JSON.readValue(Files.readAllBytes(path), Content.class);
    return Message.builder(topic, content.id(), content.body())
        .attributes(content.attributes())
        .sentAt(Instant.ofEpochMilli(content.sentAt()))
        .receiveCount(receives())
        .build();
  }
}
