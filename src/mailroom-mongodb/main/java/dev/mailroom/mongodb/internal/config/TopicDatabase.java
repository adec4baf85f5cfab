package dev.mailroom.mongodb.internal.config;

import dev.mailroom.mongodb.MongoConnection;
import dev.mailroom.mongodb.internal.MongoUri;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.TopicContext;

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
    return topic
        .optional("mongodb")
        .map(
            uri ->
                context.shared(
                    MongoConnection.class,
                    uri.text(),
                    () -> uri.checked(() -> MongoConnection.open(uri.text()))))
        .or(() -> context.fromStore(MongoConnection.class))
        .orElseThrow(this::storeIsNotMongoDb);
  }

  private RuntimeException storeIsNotMongoDb() {
    return topic
        .whole()
        .error(
            "the topic \""
                + topic.whole().name()
                + "\" is in MongoDB and the store is not; give it mongodb, with a URI");
  }
}
