package dev.mailroom.store.internal.names;

import dev.mailroom.ChannelStart;
import dev.mailroom.Outage;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.ChannelAdmin;
import dev.mailroom.spi.Origin;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Adds claims to the list of readers, or throws an {@link Outage} with the cause and the fix. */
public final class ReaderClaims {
  private final List<Reader> readers;
  private final List<Reader> before;
  private final StatedChanges statements;

  public ReaderClaims(List<Reader> readers, StatedChanges statements) {
    this.readers = readers;
    this.before = List.copyOf(readers);
    this.statements = statements;
  }

  /**
   * Returns where a new channel starts, as the user has stated. Throws if no start is stated and
   * the channel could be a rename, which would apply the source's history again.
   *
   * @param madeHere the channels that this process has just created. Its loops start one after
   *     another, and a later one must not be taken for a rename of an earlier one.
   */
  public Optional<ChannelStart> startOfNewChannel(Claim claim, Set<Origin> madeHere) {
    String channel = claim.origin().channel();
    ChannelAdmin admin = claim.admin().orElse(null);
    if (channel == null
        || admin == null
        || before.stream().anyMatch(reader -> reader.reads(claim.origin()))
        || admin.exists()) {
      return Optional.empty();
    }
    Set<String> others = new TreeSet<>(admin.others());
    before.forEach(reader -> others.addAll(channelsBeside(claim, reader.origins())));
    others.removeAll(channelsBeside(claim, madeHere));
    others.remove(channel);
    Optional<ChannelStart> start = statements.startOf(claim.topic(), channel);
    if (start.isEmpty() && !others.isEmpty()) {
      throw new Outage(
          ("the channel \"%s\" of \"%s\" is new, and the store knows %s. If a worker was renamed, keep its old channel (channel: %s)."
                  + " Otherwise say where the new one starts: give the topic newChannels: {%1$s: now} or {%1$s: beginning}, or call store.names().newChannel."
                  + " To repair a target, keep the old channel and run mailroom replay")
              .formatted(channel, claim.topic(), others, others.iterator().next()));
    }
    return start;
  }

  /** Returns the channels of those origins that have the claim's address. */
  private static List<String> channelsBeside(Claim claim, Collection<Origin> origins) {
    return origins.stream()
        .filter(origin -> origin.address().matches(claim.origin().address()))
        .map(Origin::channel)
        .filter(Objects::nonNull)
        .toList();
  }

  /** Adds or updates a reader. One without messages has no marks, so its origin may change. */
  public Reader add(Claim claim, boolean hasMessage) {
    Predicate<Reader> isClaimed = reader -> reader.isNamed(claim.channel(), claim.topic());
    Reader known = readers.stream().filter(isClaimed).findFirst().orElse(null);
    List<Origin> origins = new ArrayList<>(known == null ? List.of() : known.origins());
    if (known == null || !known.reads(claim.origin())) {
      if (known != null && known.isUsed()) {
        checkIsSameTopic(known, claim);
      } else {
        origins.clear();
      }
      origins.add(claim.origin());
    }
    MarkScope marks =
        known != null && (known.isUsed() || known.reads(claim.origin()))
            ? known.marks()
            : marksOfNewName(claim);
    if (known == null || !known.isUsed()) {
      checkMarksAreFree(claim, marks);
    }
    Reader reader =
        new Reader(
            claim.channel(),
            claim.topic(),
            origins,
            marks,
            claim.readsAlone() || (known != null && known.readsAlone()),
            hasMessage || areUsed(marks),
            known == null ? Instant.now().toEpochMilli() : known.since(),
            docIdFields(claim, marks, known));
    if (known == null) {
      readers.add(reader);
    } else {
      readers.set(readers.indexOf(known), reader);
    }
    return reader;
  }

  /** Throws if another origin's reader had these names and kept their marks through a rename. */
  private void checkMarksAreFree(Claim claim, MarkScope marks) {
    List<Reader> holders =
        readers.stream().filter(reader -> reader.isUsed() && reader.marks().equals(marks)).toList();
    if (!holders.isEmpty() && holders.stream().noneMatch(reader -> readsOrRead(claim, reader))) {
      checkIsSameTopic(holders.get(0), claim);
    }
  }

  private boolean areUsed(MarkScope marks) {
    return readers.stream().anyMatch(reader -> reader.isUsed() && reader.marks().equals(marks));
  }

  private void checkIsSameTopic(Reader known, Claim claim) {
    Address address = claim.origin().address();
    List<Address> earlier = known.origins().stream().map(Origin::address).toList();
    // A moved or restored server already has the channel, and another service's server does not.
    Predicate<Address> isSame =
        old ->
            old.matches(address)
                || statements.hasMovedFrom(claim.topic(), old)
                || (old.hasNameOf(address) && hasChannel(claim));
    if (earlier.stream().noneMatch(isSame)) {
      Address last = earlier.get(earlier.size() - 1);
      throw new Outage(
          ("the store knows \"%s\" of \"%s\" as %s, and here it is %s. If that is another service, rename this topic or worker."
                  + " If it is the same flow, give the topic movedFrom: %s, or call store.names().movedFrom")
              .formatted(claim.channel(), claim.topic(), last, address, last.name()));
    }
  }

  private static boolean hasChannel(Claim claim) {
    return claim.origin().channel() != null && claim.admin().map(ChannelAdmin::exists).orElse(true);
  }

  /** A new name for a known origin takes over the marks of the old one. */
  private MarkScope marksOfNewName(Claim claim) {
    List<Reader> earlier = readers.stream().filter(reader -> readsOrRead(claim, reader)).toList();
    List<MarkScope> all =
        earlier.stream().filter(Reader::readsAlone).map(Reader::marks).distinct().toList();
    return earlier.stream()
        .filter(reader -> reader.channel().equals(claim.channel()))
        .map(Reader::marks)
        .findFirst()
        .orElse(
            claim.readsAlone() && all.size() == 1
                ? all.get(0)
                : new MarkScope(claim.channel(), claim.topic()));
  }

  private boolean readsOrRead(Claim claim, Reader reader) {
    return reader.reads(claim.origin())
        || (reader.channel().equals(claim.channel())
            && reader.origins().stream()
                .anyMatch(origin -> statements.hasMovedFrom(claim.topic(), origin.address())));
  }

  /** Returns the keys. The user must confirm a change, as versions and deletes are kept by key. */
  private Map<String, Set<String>> docIdFields(
      Claim claim, MarkScope marks, @Nullable Reader known) {
    Map<String, Set<String>> keys = new TreeMap<>();
    boolean isUsed = areUsed(marks);
    readers.stream()
        .filter(reader -> reader.marks().equals(marks))
        .forEach(reader -> keys.putAll(reader.docIdFields()));
    if (known != null) {
      keys.putAll(known.docIdFields());
    }
    for (Map.Entry<String, Set<String>> claimed : claim.docIdFields().entrySet()) {
      String target = claimed.getKey();
      Set<String> now = claimed.getValue();
      Set<String> earlier = isUsed ? keys.getOrDefault(target, now) : now;
      for (String former : earlier) {
        if (!now.contains(former)
            && !earlier.containsAll(now)
            && !statements.isRekeyed(target, former)) {
          throw NameRegistry.keyHasChanged(target, former, String.join(" and ", now));
        }
      }
      keys.put(target, now);
    }
    return keys;
  }
}
