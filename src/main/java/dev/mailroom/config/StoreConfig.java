package dev.mailroom.config;

import dev.mailroom.mongodb.MongoOptions;
import dev.mailroom.mongodb.MongoStore;
import dev.mailroom.mongodb.MongoUri;
import java.util.List;

/**
 * The {@code store} section. The URI is read on use, so local runs and sends need no variable for
 * it.
 */
record StoreConfig(Setting uri, MongoOptions options) {
  private static final List<String> KEYS =
      List.of("mongodb", "batchSize", "flushInterval", "failed", "timeout");

  static StoreConfig read(Setting setting) {
    Section store = setting.section(KEYS);
    MongoOptions defaults = MongoOptions.DEFAULTS;
    return new StoreConfig(
        store.required("mongodb"),
        new MongoOptions(
            store
                .read("batchSize", defaults, value -> defaults.withBatchSize(value.integer()))
                .batchSize(),
            store
                .read(
                    "flushInterval",
                    defaults,
                    value -> defaults.withFlushInterval(value.duration()))
                .flushInterval(),
            store.read("failed", defaults, value -> defaults.withFailed(value.text())).failed(),
            store
                .read("timeout", defaults, value -> defaults.withTimeout(value.duration()))
                .timeout()));
  }

  MongoStore open() {
    return uri.checked(() -> MongoStore.connect(uri.text(), options));
  }

  String describe() {
    MongoUri parsed = uri.checked(() -> MongoUri.parse(uri.text()));
    return "MongoDB at " + parsed.hosts() + ", database " + parsed.database();
  }
}
