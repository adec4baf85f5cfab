package com.example.spool;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.mailroom.Publisher.Outgoing;
import dev.mailroom.config.ConfigException;
import dev.mailroom.config.Mailroom;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.worker.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolKindTest {
  private static final String CONFIG =
      """
      store:
        mongodb: ${MONGODB_URI}   # The test uses a store in memory instead.
      topics:
        orders: {spool: "ORDERS", lease: 10s}
        invoices: {spool: "INVOICES"}
      workers:
        billing:
          from: orders
          routes:
            - pipeline: [$project: {cents: {$multiply: [$count, $price]}}]
              publish: invoices
      """;

  @TempDir Path project;
  @TempDir Path orders;
  @TempDir Path invoices;

  @Test
  void carriesAMessageFromOneFolderThroughAWorkerToAnotherOnce() throws IOException {
    Outgoing order = new Outgoing("1", null, "{\"_id\": 7, \"count\": 3, \"price\": 250}");

    try (Mailroom mailroom = load(CONFIG).useStore(new MemoryStore());
        Topology topology = mailroom.topology()) {
      mailroom.publisher("orders").publish(List.of(order, order)).orThrow();
      assertThat(orders).isNotEmptyDirectory();
      topology.start();
      await().atMost(Duration.ofSeconds(30)).until(topology::isDrained);
    }

    assertThat(orders).isEmptyDirectory();
    assertThat(new Spool(invoices, Duration.ofMinutes(1)).source("invoices", "test").receive(10))
        .extracting(delivery -> delivery.message().body())
        .containsExactly("{\"_id\":7,\"cents\":750}");
  }

  @Test
  void namesTheLineOfAWrongValue() {
    assertThatThrownBy(() -> load(CONFIG.replace("10s", "soon")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("mailroom.yaml:4", "lease");
  }

  @Test
  void refusesTwoChannelsOnOneFolder() {
    assertThatThrownBy(() -> load(CONFIG + "  audit: {from: orders, routes: [target: log]}\n"))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("read one queue");
  }

  @Test
  void usesNoInternalsOfMailroom() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.mailroom..internal..")
        .check(new ClassFileImporter().importPackagesOf(SpoolKind.class));
  }

  private Mailroom load(String config) throws IOException {
    String yaml =
        config.replace("ORDERS", orders.toString()).replace("INVOICES", invoices.toString());
    return Mailroom.load(Files.writeString(project.resolve("mailroom.yaml"), yaml));
  }
}
