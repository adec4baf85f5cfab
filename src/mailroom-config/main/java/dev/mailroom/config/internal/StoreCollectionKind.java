package dev.mailroom.config.internal;

import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicContext;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.spi.Transport;
import dev.mailroom.store.spi.Target;
import java.util.List;
import java.util.Optional;

/**
 * The fallback for the topic kind {@code collection} when no other module registers it. The topic
 * is a collection in the store, which workers can publish to but cannot read.
 */
final class StoreCollectionKind implements TopicKind {
  @Override
  public List<String> keys() {
    return List.of("collection");
  }

  @Override
  public TopicDefinition read(String topic, Section section) {
    Setting name = section.required("collection");
    return new Definition(name.checked(() -> Target.checkName("a collection", name.text())));
  }

  private record Definition(String name) implements TopicDefinition {
    @Override
    public String describe() {
      return "collection " + name;
    }

    @Override
    public String queueOf(String channel) {
      throw new IllegalArgumentException(
          "reading a collection needs mailroom-mongodb on the class path");
    }

    @Override
    public Transport open(TopicContext context) {
      return context.storeCollection(name);
    }

    @Override
    public Optional<Transport> openLocally(TopicContext context) {
      return Optional.of(open(context));
    }
  }
}
