package dev.mailroom.spi;

import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** A map in a config file whose keys are all known. */
public record Section(Setting whole, Map<String, Setting> entries) {
  public Optional<Setting> optional(String key) {
    return Optional.ofNullable(entries.get(key));
  }

  /** Throws an error with the section's line if the key is missing. */
  public Setting required(String key) {
    return optional(key)
        .orElseThrow(() -> whole.error(whole.name() + " needs the key \"" + key + "\""));
  }

  /** Converts the key's value with {@code step}, or returns the default if the key is missing. */
  public <T> T read(String key, T otherwise, Function<Setting, T> step) {
    return optional(key).map(value -> value.checked(() -> step.apply(value))).orElse(otherwise);
  }

  /** The key's value as it is written, or "" if the key is missing. */
  public String written(String key) {
    return optional(key).map(Setting::written).orElse("");
  }
}
