package dev.mailroom.console.internal.pages;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class FormatsTest {
  @Test
  void abridgesANameInTheMiddleAndBetweenCharacters() {
    assertThat(Formats.abridged("orders", 18)).isEqualTo("orders");
    assertThat(Formats.abridged("production-orders-created", 18)).isEqualTo("producti…s-created");
    assertThat(Formats.abridged("📦".repeat(12), 18)).isEqualTo("📦📦📦📦…📦📦📦📦📦");
  }

  @Test
  void givesALongAgeInDays() {
    assertThat(Formats.age(Duration.ofHours(47).toSeconds())).isEqualTo("47 h");
    assertThat(Formats.age(Duration.ofDays(30).toSeconds())).isEqualTo("30 days");
  }
}
