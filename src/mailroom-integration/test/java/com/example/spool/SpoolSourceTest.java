package com.example.spool;

import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.spi.Source;
import dev.mailroom.test.SourceConformance;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.io.TempDir;

class SpoolSourceTest implements SourceConformance {
  @TempDir Path folder;
  private Spool spool;

  @Override
  public Source open(Duration lease) {
    spool = new Spool(folder, lease);
    return spool.source("topic", "channel");
  }

  @Override
  public void add(String... bodies) {
    for (String body : bodies) {
      spool.publish(List.of(new Outgoing(UUID.randomUUID().toString(), null, body))).orThrow();
    }
  }
}
