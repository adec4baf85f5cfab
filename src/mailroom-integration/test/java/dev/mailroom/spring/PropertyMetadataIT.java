package dev.mailroom.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mailroom.internal.Json;
import java.net.URI;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

class PropertyMetadataIT {
  @Test
  void describesEveryPropertyToTheIde() throws Exception {
    URI jar = MailroomProperties.class.getProtectionDomain().getCodeSource().getLocation().toURI();
    JsonNode properties;
    try (ZipFile starter = new ZipFile(Path.of(jar).toFile())) {
      ZipEntry metadata = starter.getEntry("META-INF/spring-configuration-metadata.json");
      properties = Json.mapper().readTree(starter.getInputStream(metadata)).path("properties");
    }

    assertThat(properties.findValuesAsText("name"))
        .contains("mailroom.store", "mailroom.listener.rate-limit");
    assertThat(properties)
        .allSatisfy(property -> assertThat(property.path("description").asText()).isNotBlank());
  }
}
