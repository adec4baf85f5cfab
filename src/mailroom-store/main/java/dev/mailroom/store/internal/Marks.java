package dev.mailroom.store.internal;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.names.Claim;
import dev.mailroom.store.internal.names.MarkScope;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.internal.names.Reader;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Mark;
import dev.mailroom.store.spi.Target;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Derives the marks of one inbox's messages from the names that the store has for their origin. */
public final class Marks {
  private record Names(String channel, String topic, Origin origin) {}

  private final InboxStore store;
  private final InboxOptions options;
  private final Map<String, Set<String>> docIdFields;
  private final Map<Names, Reader> readers = new ConcurrentHashMap<>();
  private @Nullable Outage failure;
  private long failedAt;

  public Marks(InboxStore store, InboxOptions options, List<Target> targets) {
    this.store = store;
    this.options = options;
    this.docIdFields =
        Target.docIdFieldsByName(
            Stream.concat(targets.stream(), options.targets().values().stream()));
  }

  /** Returns the claim of a loop that has only this inbox, if the source reports its origin. */
  public Optional<Claim> claimOf(Source source, @Nullable String channel) {
    String name = options.channelOr(channel);
    Optional<Origin> origin = source.origin();
    return origin.map(
        from -> new Claim(name, source.name(), from, true, docIdFields, source.channelAdmin()));
  }

  /**
   * Claims the names of the message's origin, if this is the origin's first message.
   *
   * @param readsAlone whether this is the only inbox that gets the message
   */
  public void claimOrigin(Message message, boolean readsAlone) {
    Names names = names(message).orElse(null);
    if (names != null && !readers.containsKey(names)) {
      boolean alone = readsAlone || message.channel().isPresent();
      message.attempt().offTheClock(() -> claimOnce(names, alone, System.nanoTime()));
    }
  }

  /** Threads that waited during a failed claim share its failure, instead of each trying again. */
  private synchronized Reader claimOnce(Names names, boolean readsAlone, long askedAt) {
    if (failure != null && failedAt - askedAt > 0 && !readers.containsKey(names)) {
      throw failure;
    }
    try {
      return readers.computeIfAbsent(names, unused -> claim(names, readsAlone));
    } catch (Outage e) {
      failure = e;
      failedAt = System.nanoTime();
      throw e;
    }
  }

  private Reader claim(Names names, boolean readsAlone) {
    Map<String, Set<String>> keys = readsAlone ? docIdFields : Map.of();
    Claim claim =
        new Claim(names.channel, names.topic, names.origin, readsAlone, keys, Optional.empty());
    return NameRegistry.of(store).use(claim);
  }

  /** Returns the mark. Workers on one channel share marks, as a repeat may reach any of them. */
  public Mark of(Message message) {
    MarkScope scope = scope(message);
    return new Mark(scope.channel(), scope.topic(), message.id());
  }

  /**
   * Returns whether a renamed reader has marked the message under its new names. Stored format 1
   * kept a mark under whichever names the process used.
   */
  public boolean isMarkedUnderOwnNames(Message message) {
    Reader reader = reader(message).filter(Reader::isRenamed).orElse(null);
    if (reader == null
        || reader.since() + Mark.LIFETIME.toMillis() <= Instant.now().toEpochMilli()) {
      return false;
    }
    Mark mark = new Mark(reader.channel(), reader.topic(), message.id());
    return message.attempt().offTheClock(() -> store.isMarked(mark));
  }

  /** Returns whether both messages came through one reader, perhaps under earlier names. */
  public boolean isSameReader(FailedMessage failed, Message message) {
    String channel = failed.message().channel().orElse(failed.worker());
    return failed.worker().equals(options.worker())
        || message.channel().equals(Optional.of(channel))
        || Stream.of(channel, failed.worker())
            .flatMap(name -> NameRegistry.of(store).reader(name, failed.message().topic()).stream())
            .anyMatch(reader -> reader.marks().equals(scope(message)));
  }

  private MarkScope scope(Message message) {
    return reader(message)
        .map(Reader::marks)
        .orElseGet(() -> new MarkScope(channelOf(message), message.topic()));
  }

  private Optional<Reader> reader(Message message) {
    return names(message).map(readers::get);
  }

  private Optional<Names> names(Message message) {
    return message.origin().map(origin -> new Names(channelOf(message), message.topic(), origin));
  }

  private String channelOf(Message message) {
    return options.channelOr(message.channel().orElse(null));
  }
}
