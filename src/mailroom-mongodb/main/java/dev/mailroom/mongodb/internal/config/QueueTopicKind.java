package dev.mailroom.mongodb.internal.config;

import dev.mailroom.Queues;
import dev.mailroom.mongodb.MongoConnection;
import dev.mailroom.mongodb.MongoQueue;
import dev.mailroom.mongodb.QueueOptions;
import dev.mailroom.mongodb.QueueTransport;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicContext;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.spi.Target;
import java.util.List;
import java.util.Set;

/** Reads the topics of a config file that have the key {@code mongoQueue}. */
public final class QueueTopicKind implements TopicKind {
  @Override
  public List<String> keys() {
    return List.of(
        "mongoQueue",
        "mongodb",
        "visibility",
        "delay",
        "deadQueue",
        "maxRetries",
        "dates",
        "remove");
  }

  @Override
  public TopicDefinition read(String topic, Section section) {
    Queues<Setting> queues = section.required("mongoQueue").queues();
    Queues<String> names =
        queues.map(name -> name.checked(() -> Target.checkName("a queue", name.text())));
    QueueOptions.Builder options = section.whole().checked(QueueOptions::builder);
    section.read("visibility", options, value -> options.visibility(value.duration()));
    section.read("delay", options, value -> options.delay(value.duration()));
    section.read("deadQueue", options, value -> options.deadQueue(value.text()));
    section.read("maxRetries", options, value -> options.maxRetries(value.integer()));
    section.read("dates", options, value -> options.dates(value.flag()));
    section.read(
        "remove", options, value -> options.removeDone(value.oneOf("none", "all").equals("all")));
    String deadQueue = section.optional("deadQueue").map(Setting::text).orElse(null);
    if (deadQueue == null && section.optional("maxRetries").isPresent()) {
      throw section.required("maxRetries").error("maxRetries needs a deadQueue");
    }
    if (deadQueue != null && names.all().contains(deadQueue)) {
      throw section.required("deadQueue").error("a queue cannot be its own dead queue");
    }
    return new Definition(new TopicDatabase(section), names, options.build());
  }

  private record Definition(TopicDatabase database, Queues<String> names, QueueOptions options)
      implements TopicDefinition {
    @Override
    public String describe() {
      return "mongoQueue " + String.join(", ", names.all());
    }

    @Override
    public List<String> bareNames() {
      return names.all();
    }

    @Override
    public Set<String> queueChannels() {
      return names.byChannel().keySet();
    }

    @Override
    public String queueOf(String channel) {
      return String.join(
          "\n", "mongoQueue", names.of(channel), database.topic().written("mongodb"));
    }

    @Override
    public void check(String storeKind, boolean isRead) {
      database.check(storeKind);
    }

    @Override
    public Transport open(TopicContext context) {
      MongoConnection connection = database.open(context);
      return QueueTransport.of(names.map(name -> MongoQueue.of(connection, name, options)));
    }
  }
}
