package dev.mailroom.replay.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DiskMultimapTest {
  @Test
  void keepsEachKeysValuesInOrderWhileItsTableGrows() {
    try (DiskMultimap map = new DiskMultimap()) {
      for (int i = 0; i < 15_000; i++) {
        assertThat(map.add("key " + i % 5000, ("value " + i).getBytes(UTF_8))).isEqualTo(i < 5000);
      }

      for (int key = 0; key < 5000; key++) {
        assertThat(map.get("key " + key).map(bytes -> new String(bytes, UTF_8)))
            .containsExactly("value " + key, "value " + (key + 5000), "value " + (key + 10_000));
      }
      assertThat(map.contains("key 5000")).isFalse();
    }
  }
}
