package dev.mailroom.outbox.internal;

import dev.mailroom.internal.Digest;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.spi.Notes;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One relay's share of a topic. The relays of all replicas list themselves in a note, each with the
 * shards that it holds, and divide the shards evenly. A shard changes hands only when its holder
 * has let it go or has stopped renewing. The leases only avoid duplicates: order holds without
 * them.
 *
 * <p>A relay that may be unable to send is a <em>standby</em>. It gets shards only if all are
 * standbys.
 */
final class ShardLeases {
  static final Duration LEASE = Duration.ofSeconds(8);

  private static final Duration NOTE_LIFETIME = Duration.ofHours(1);
  private static final int MAX_TRIES = 5;

  /** An entry that has not changed is written again only when it is this old. */
  private static final long FRESH_MILLIS = 1500;

  private final Notes notes;
  private final String key;
  private final String owner = UUID.randomUUID().toString();
  private String shards = "";
  private boolean isSettled;

  /** One line of the note. */
  private record Holder(String owner, long until, boolean isStandby, String shards) {
    static Holder parse(String line) {
      String[] parts = line.split(" ", -1);
      return new Holder(parts[0], Long.parseLong(parts[1]), parts[2].equals("standby"), parts[3]);
    }

    String line() {
      return String.join(" ", owner, "" + until, isStandby ? "standby" : "active", shards);
    }
  }

  ShardLeases(Notes notes, String topic) {
    this.notes = notes;
    this.key = "relay:" + Digest.of(topic);
  }

  /** Returns the shards that this relay should send now. */
  String shards() {
    return shards;
  }

  /** Returns whether this relay holds exactly its share. If not, it should renew again soon. */
  boolean isSettled() {
    return isSettled;
  }

  /** Returns whether any relay is running for the topic. */
  boolean hasHolder() {
    return !liveHolders(notes.get(key).orElse(null)).isEmpty();
  }

  /**
   * Joins or renews, takes free shards up to this relay's share, and lets go of any beyond it.
   *
   * @param isBusy whether a shard has a record in flight, and so cannot be let go yet
   */
  void renew(boolean isStandby, IntPredicate isBusy) {
    isSettled = false;
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      String stored = notes.get(key).orElse(null);
      Map<String, Holder> holders = liveHolders(stored);
      Holder before = holders.getOrDefault(owner, new Holder(owner, 0, isStandby, ""));
      shards = only(shards, shard -> before.shards.indexOf(shard) >= 0);
      holders.put(owner, new Holder(owner, before.until, isStandby, before.shards));
      int share = shareAmong(holders.values());
      String wanted = before.shards + freeShards(holders.values());
      String kept = wanted.substring(0, Math.min(share, wanted.length()));
      String leaving = only(before.shards, shard -> kept.indexOf(shard) < 0 && isBusy.test(shard));
      long until = Instant.now().plus(LEASE).toEpochMilli();
      boolean isUnchanged = before.isStandby == isStandby && before.shards.equals(kept + leaving);
      holders.put(owner, new Holder(owner, until, isStandby, kept + leaving));
      boolean isOut = share == 0 && leaving.isEmpty();
      boolean needsNoWrite = isUnchanged && (isOut || until - before.until < FRESH_MILLIS);
      if (needsNoWrite || replace(stored, holders)) {
        shards = kept;
        isSettled = kept.length() == share && leaving.isEmpty();
        return;
      }
    }
  }

  /** Lets go of all shards. If that keeps losing a race, the lease runs out instead. */
  void leave() {
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      String stored = notes.get(key).orElse(null);
      Map<String, Holder> holders = liveHolders(stored);
      if (holders.remove(owner) == null || replace(stored, holders)) {
        return;
      }
    }
  }

  /** The relays that came first get the remainder. With more relays than shards, some get none. */
  private int shareAmong(Collection<Holder> holders) {
    boolean allStandBy = holders.stream().allMatch(Holder::isStandby);
    List<String> sharing =
        holders.stream().filter(one -> allStandBy || !one.isStandby).map(Holder::owner).toList();
    int all = OutboxLog.SHARDS.length();
    int rank = sharing.indexOf(owner);
    return rank < 0 ? 0 : all / sharing.size() + (rank < all % sharing.size() ? 1 : 0);
  }

  private static String freeShards(Collection<Holder> holders) {
    return only(
        OutboxLog.SHARDS, shard -> holders.stream().allMatch(one -> one.shards.indexOf(shard) < 0));
  }

  private static String only(String shards, IntPredicate wanted) {
    return shards
        .chars()
        .filter(wanted)
        .mapToObj(Character::toString)
        .collect(Collectors.joining());
  }

  private static Map<String, Holder> liveHolders(@Nullable String note) {
    long now = Instant.now().toEpochMilli();
    Map<String, Holder> holders = new LinkedHashMap<>();
    Stream.ofNullable(note)
        .flatMap(String::lines)
        .map(Holder::parse)
        // A clock that runs far ahead must not hold shards for long after its process has died.
        .filter(holder -> holder.until > now && holder.until < now + 2 * LEASE.toMillis())
        .forEach(holder -> holders.put(holder.owner, holder));
    return holders;
  }

  private boolean replace(@Nullable String stored, Map<String, Holder> holders) {
    String text = holders.values().stream().map(Holder::line).collect(Collectors.joining("\n"));
    return notes.replace(key, stored, text, NOTE_LIFETIME);
  }
}
