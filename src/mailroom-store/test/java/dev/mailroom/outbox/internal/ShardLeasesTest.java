package dev.mailroom.outbox.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.internal.Digest;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.spi.Notes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ShardLeasesTest {

  private final Notes notes = new MemoryStore().notes();
  private final ShardLeases first = new ShardLeases(notes, "out");
  private final ShardLeases second = new ShardLeases(notes, "out");

  @Test
  void handsAShardOverOnlyOnceNothingOfItIsInFlight() {
    renewIdle(first);
    renewIdle(second);
    assertThat(first.shards()).isEqualTo("0123456789abcdef");
    assertThat(second.shards()).isEmpty();

    first.renew(false, shard -> shard == '0' || shard == 'f');
    renewIdle(second);
    assertThat(first.shards()).isEqualTo("01234567");
    assertThat(second.shards()).isEqualTo("89abcde");
    assertThat(List.of(first, second)).noneMatch(ShardLeases::isSettled);

    renewIdle(first);
    renewIdle(second);
    assertThat(second.shards()).isEqualTo("89abcdef");
    assertThat(List.of(first, second)).allMatch(ShardLeases::isSettled);
  }

  @Test
  void takesTheShardsOfARelayThatHasLeftOrStoppedRenewing() {
    long past = Instant.now().minusSeconds(1).toEpochMilli();
    notes.replace(
        "relay:" + Digest.of("out"),
        null,
        "dead " + past + " active 01234567\nahead " + (past + 3_600_000) + " active 89abcdef",
        null);
    assertThat(first.hasHolder()).isFalse();

    renewIdle(first);
    renewIdle(second);
    assertThat(first.shards()).hasSize(16);
    first.leave();
    renewIdle(second);

    assertThat(second.shards()).hasSize(16);
    assertThat(first.hasHolder()).isTrue();
  }

  @Test
  void givesAStandbyShardsOnlyWhileNoOtherRelayRuns() {
    first.renew(true, shard -> false);
    assertThat(first.shards()).hasSize(16);

    renewIdle(second);
    first.renew(true, shard -> false);
    renewIdle(second);
    assertThat(first.shards()).isEmpty();
    assertThat(second.shards()).hasSize(16);

    second.leave();
    first.renew(true, shard -> false);
    assertThat(first.shards()).hasSize(16);
  }

  @Test
  void givesEachShardToExactlyOneOfAnyNumberOfRelays() {
    List<ShardLeases> relays = new ArrayList<>();
    for (int count = 1; count <= 18; count++) {
      relays.add(new ShardLeases(notes, "out"));
      for (int round = 0; round < 3; round++) {
        relays.forEach(ShardLeasesTest::renewIdle);
      }

      assertThat(relays.stream().flatMap(relay -> relay.shards().chars().boxed()))
          .hasSize(16)
          .doesNotHaveDuplicates();
      assertThat(relays).allMatch(ShardLeases::isSettled);
    }
  }

  private static void renewIdle(ShardLeases relay) {
    relay.renew(false, shard -> false);
  }
}
