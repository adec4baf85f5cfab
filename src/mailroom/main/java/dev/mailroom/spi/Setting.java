package dev.mailroom.spi;

import dev.mailroom.Queues;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * One value of a config file. It knows its key and its line, so each method that finds the value
 * wrong throws an error that names them.
 */
public interface Setting {
  /** Its key. */
  String name();

  /** An error about this value, for the caller to throw. */
  RuntimeException error(String problem);

  /** Runs a step, and turns its {@link IllegalArgumentException} into an {@link #error}. */
  <T> T checked(Supplier<T> step);

  boolean isList();

  boolean isMap();

  /** A single value that is not blank, with its variables filled in. */
  String text();

  /** As {@link #text}, but it may be blank. */
  String scalar();

  /** A single value with its variables left as they are, so that none has to be set. */
  String written();

  int integer();

  boolean flag();

  /** A whole number with a unit, such as {@code 30s}. */
  Duration duration();

  /** Its text, which must be one of the choices. */
  String oneOf(String... choices);

  List<Setting> list();

  /** A list that is not empty, or one value in its place. */
  List<Setting> oneOrMany();

  /** The entries of a map whose keys are the user's to choose. */
  Map<String, Setting> map();

  /** A map that may have these keys and no others. */
  Section section(List<String> known);

  /** The name of one queue, or a map from each channel to the name of its queue. */
  default Queues<Setting> queues() {
    if (!isMap()) {
      return Queues.single(this);
    }
    return checked(
        () -> {
          Queues<Setting> queues = new Queues<>(map());
          queues.map(Setting::text).checkChannels(queues.byChannel().keySet());
          return queues;
        });
  }
}
