package com.example.spool;

import dev.mailroom.spi.Section;
import dev.mailroom.spi.Setting;
import dev.mailroom.spi.TopicContext;
import dev.mailroom.spi.TopicDefinition;
import dev.mailroom.spi.TopicKind;
import dev.mailroom.spi.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Reads a topic such as <code>orders: {spool: /var/spool/orders, lease: 10s}</code> from a config
 * file. Mailroom finds this class through {@code META-INF/services/dev.mailroom.spi.TopicKind}.
 */
public final class SpoolKind implements TopicKind {
  @Override
  public List<String> keys() {
    return List.of("spool", "lease");
  }

  @Override
  public TopicDefinition read(String name, Section section) {
    return new Definition(
        Path.of(section.required("spool").text()).toAbsolutePath().normalize(),
        section.read("lease", Duration.ofSeconds(30), Setting::duration));
  }

  private record Definition(Path folder, Duration lease) implements TopicDefinition {
    @Override
    public String describe() {
      return "spool " + folder;
    }

    /** Every channel would read the same folder, so Mailroom refuses a second one. */
    @Override
    public String queueOf(String channel) {
      return describe();
    }

    @Override
    public Transport open(TopicContext context) {
      return new Spool(folder, lease);
    }
  }
}
