package dev.mailroom.config;

import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** A map in a file whose keys are all known. */
record Section(Setting whole, Map<String, Setting> entries) {
  Optional<Setting> optional(String key) {
    return Optional.ofNullable(entries.get(key));
  }

  Setting required(String key) {
    return optional(key)
        .orElseThrow(() -> whole.error(whole.name() + " needs the key \"" + key + "\""));
  }

  /** What a step makes of the key's value, or the default without the key. */
  <T> T read(String key, T otherwise, Function<Setting, T> step) {
    return optional(key).map(value -> value.checked(() -> step.apply(value))).orElse(otherwise);
  }
}
