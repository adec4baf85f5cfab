package dev.mailroom.store.internal.names;

import dev.mailroom.ChannelStart;
import dev.mailroom.Outage;
import dev.mailroom.spi.Address;
import dev.mailroom.spi.ChannelAdmin;
import dev.mailroom.spi.Notes;
import dev.mailroom.spi.Origin;
import dev.mailroom.store.Names;
import dev.mailroom.store.Store;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Records which queue, stream or collection each name stands for. It is thread-safe. */
public final class NameRegistry implements Names {
  private static final String OWN_DATABASE = "the store's database";

  private enum Occasion {
    REHEARSAL,
    START,
    MESSAGE
  }

  private final StatedChanges statements = new StatedChanges();
  private final NotedList<Reader> readers;
  private final Destinations destinations;
  private final TimerScopes timerScopes;
  private final Predicate<Address> isInStore;

  /** The new channels that this process has created, for as long as it reads them. */
  private final Set<Origin> madeHere = new HashSet<>();

  /** Returns the store's registry, which {@code StoreParts} has created. */
  public static NameRegistry of(Store store) {
    if (store.names() instanceof NameRegistry registry) {
      return registry;
    }
    throw new IllegalArgumentException("a store's names() must come from StoreParts.names");
  }

  /** Addresses in the store's own database are recorded without its name, so a restore works. */
  public NameRegistry(Notes notes, Predicate<Address> isInStore) {
    this.isInStore = isInStore;
    this.readers = new NotedList<>(notes, "readers", NameFormat::readReader, NameFormat::write);
    this.destinations = new Destinations(notes, statements, this::normalize);
    this.timerScopes = new TimerScopes(notes, statements, this::normalize);
  }

  @Override
  public NameRegistry movedFrom(String topic, String formerName) {
    statements.moved(topic, formerName);
    return this;
  }

  @Override
  public NameRegistry newChannel(String topic, String channel, ChannelStart start) {
    statements.start(topic, channel, start);
    return this;
  }

  @Override
  public NameRegistry formerDocIdField(String target, String... docIdField) {
    statements.rekeyed(target, String.join(",", docIdField));
    return this;
  }

  public Destinations destinations() {
    return destinations;
  }

  public TimerScopes timerScopes() {
    return timerScopes;
  }

  /** Records readers that start together. If it cannot, an {@link Outage} gives the fix. */
  public void claim(List<Claim> claims) {
    claim(claims, Occasion.START);
  }

  /** Claims a reader's names at its first message. From then on no other origin can take them. */
  public Reader use(Claim claim) {
    return claim(List.of(claim), Occasion.MESSAGE).get(0);
  }

  /** Throws as {@link #claim} would, and changes nothing. */
  public void checkClaims(List<Claim> claims) {
    claim(claims, Occasion.REHEARSAL);
  }

  private synchronized List<Reader> claim(List<Claim> given, Occasion occasion) {
    boolean writes = occasion != Occasion.REHEARSAL;
    List<Claim> claims =
        given.stream().map(one -> one.withOrigin(normalize(one.origin()))).toList();
    List<Reader> own =
        readers.update(
            writes,
            known -> {
              List<Origin> fresh =
                  claims.stream()
                      .map(Claim::origin)
                      .filter(origin -> known.stream().noneMatch(reader -> reader.reads(origin)))
                      .toList();
              ReaderClaims step = new ReaderClaims(known, statements);
              Map<ChannelAdmin, ChannelStart> starts = new HashMap<>();
              for (Claim claim : claims) {
                step.startOfNewChannel(claim, madeHere)
                    .ifPresent(start -> starts.put(claim.admin().orElseThrow(), start));
              }
              List<Reader> claimed =
                  claims.stream()
                      .map(claim -> step.add(claim, occasion == Occasion.MESSAGE))
                      .toList();
              if (writes) {
                starts.forEach(ChannelAdmin::create);
                madeHere.addAll(fresh);
              }
              return claimed;
            });
    timerScopes.addReaders(own);
    return own;
  }

  /** Records that this process no longer reads the origin. */
  public synchronized void release(Origin origin) {
    madeHere.remove(normalize(origin));
  }

  public List<Reader> readers() {
    return readers.read();
  }

  /** Returns the store's record of the reader that had these names. */
  public Optional<Reader> reader(String channel, String topic) {
    return readers.read().stream().filter(reader -> reader.isNamed(channel, topic)).findFirst();
  }

  /** Returns whether a reader has read this origin, under any of its names. */
  public boolean reads(Reader reader, Origin origin) {
    return readers.read().stream()
        .anyMatch(other -> other.marks().equals(reader.marks()) && other.reads(normalize(origin)));
  }

  /** Returns the error for a start after a target's docIdField was replaced by another. */
  public static Outage keyHasChanged(String target, String former, String now) {
    return new Outage(
        ("the docIdField of \"%s\" has changed from %s to %s, and its versions and deletes are kept by the old one. Drain the queues under the old config,"
                + " give each document its new key, drop the index mailroom_%2$s on MongoDB, and give the route formerDocIdField: [%2$s] (in Java, store.names().formerDocIdField)")
            .formatted(target, former, now));
  }

  private Origin normalize(Origin origin) {
    return new Origin(normalize(origin.address()), origin.channel());
  }

  private Address normalize(Address address) {
    return isInStore.test(address)
        ? new Address(address.kind(), address.name(), OWN_DATABASE, null)
        : address;
  }
}
