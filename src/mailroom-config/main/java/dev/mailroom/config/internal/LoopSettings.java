package dev.mailroom.config.internal;

import dev.mailroom.consume.LoopOptions;
import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import java.util.List;

/** Reads the keys of a worker's entry that set the options of its consumer loops. */
final class LoopSettings {
  static final List<String> KEYS =
      List.of(
          "concurrency",
          "rateLimit",
          "logErrorText",
          "retryDelays",
          "batchTimeout",
          "batchForceThreshold",
          "messageTimeout",
          "shutdownTimeout",
          "heartbeat");

  private LoopSettings() {}

  /** Sets the loop options that the entry has, and throws for a wrong one. */
  static <B extends LoopOptions.Builder<B>> B apply(Section section, B loop) {
    section.read("concurrency", loop, value -> loop.concurrency(value.integer()));
    section.read("rateLimit", loop, value -> loop.rateLimit(value.text()));
    section.read("logErrorText", loop, value -> loop.logErrorText(value.flag()));
    section.read("batchTimeout", loop, value -> loop.batchTimeout(value.duration()));
    section.read("batchForceThreshold", loop, value -> loop.batchForceThreshold(value.integer()));
    section.read("messageTimeout", loop, value -> loop.messageTimeout(value.duration()));
    section.read("shutdownTimeout", loop, value -> loop.shutdownTimeout(value.duration()));
    section.read("heartbeat", loop, value -> loop.heartbeat(value.flag()));
    return section.read(
        "retryDelays",
        loop,
        value -> loop.retryDelays(value.list().stream().map(Setting::duration).toList()));
  }
}
