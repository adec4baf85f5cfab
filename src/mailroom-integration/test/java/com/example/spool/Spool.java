package com.example.spool;

import dev.mailroom.Publisher;
import dev.mailroom.Queues;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.Source;
import dev.mailroom.spi.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A folder as a topic. It publishes by writing a file for each message. */
record Spool(Path folder, Duration lease) implements Transport, Publisher {
  @Override
  public Source source(String topic, String channel) {
    return new SpoolSource(topic, this);
  }

  /** A folder gives each message to one reader, as a queue does, so it serves one channel. */
  @Override
  public void checkChannels(Set<String> channels) {
    Queues.single(folder).checkChannels(channels);
  }

  @Override
  public Publisher publisher() {
    return this;
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    return Optional.empty();
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    for (int sent = 0; sent < messages.size(); sent++) {
      try {
        MessageFile.create(folder, messages.get(sent));
      } catch (IOException e) {
        return new Receipt(messages.subList(0, sent), "cannot write to " + folder + ": " + e);
      }
    }
    return new Receipt(messages, null);
  }

  /** The store remembers this address, and so knows the folder again if its topic is renamed. */
  @Override
  public List<Address> addresses() {
    return List.of(new Address("spool", folder.toString(), null, null));
  }
}
