package dev.mailroom.mongodb.internal.config;

import dev.mailroom.mongodb.MongoConnection;
import dev.mailroom.mongodb.internal.MongoUri;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicContext;
import java.util.function.Supplier;

/** The database that a topic's key {@code mongodb} names, or else the store's. */
record TopicDatabase(Section topic) {
  boolean isTheStores() {
    return topic.optional("mongodb").isEmpty();
  }

  void check(String storeKind) {
    topic.optional("mongodb").ifPresent(uri -> uri.checked(() -> MongoUri.parse(uri.text())));
    if (isTheStores() && !storeKind.equals(MongoStoreKind.KEY)) {
      throw storeIsNotMongoDb();
    }
  }

  MongoConnection open(TopicContext context) {
    if (isTheStores()) {
      return context.fromStore(MongoConnection.class).orElseThrow(this::storeIsNotMongoDb);
    }
    Setting uri = topic.required("mongodb");
    Supplier<MongoConnection> open = () -> uri.checked(() -> MongoConnection.open(uri.text()));
    return context.shared(MongoConnection.class, uri.text(), open);
  }

  private RuntimeException storeIsNotMongoDb() {
    Setting whole = topic.whole();
    return whole.error(
        "the topic \"%s\" is in MongoDB and the store is not; give it mongodb, with a URI"
            .formatted(whole.name()));
  }
}
