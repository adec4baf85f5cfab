package dev.mailroom.store.internal;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.spi.Origin;
import dev.mailroom.spi.Source;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.names.Claim;
import dev.mailroom.store.internal.names.MarkScope;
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

/**
 * Finds the marks of one inbox's messages, under the names that the store keeps for their origin.
 */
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

  /** What a loop with this inbox alone claims of a source, if that tells its origin. */
  public Optional<Claim> claimOf(Source source, @Nullable String channel) {
    return source
        .origin()
        .map(
            origin ->
                new Claim(
                    options.channelOr(channel),
                    source.name(),
                    origin,
                    true,
                    docIdFields,
                    source.channelAdmin()));
  }

  /** As {@link DeadLetterSink#open}. */
  public Runnable open(Source source, @Nullable String channel) {
    Optional<Claim> claim = claimOf(source, channel);
    claim.ifPresent(one -> store.names().claim(List.of(one)));
    return () -> claim.ifPresent(one -> store.names().release(one.origin()));
  }

  /**
   * Claims the names of the message's origin, at its first message.
   *
   * @param readsAlone whether this is the only inbox that gets the message
   */
  public void learn(Message message, boolean readsAlone) {
    message
        .origin()
        .map(origin -> names(message, origin))
        .filter(names -> !readers.containsKey(names))
        .ifPresent(
            names ->
                message
                    .attempt()
                    .offTheClock(
                        () ->
                            claimOnce(
                                names,
                                readsAlone || message.channel().isPresent(),
                                System.nanoTime())));
  }

  /** Those that waited for a try that failed share its failure, instead of each trying in turn. */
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
    Claim claim =
        new Claim(
            names.channel,
            names.topic,
            names.origin,
            readsAlone,
            readsAlone ? docIdFields : Map.of(),
            Optional.empty());
    return store.names().use(claim);
  }

  /** Workers that share a channel share its marks, as a repeat may reach any of them. */
  public Mark of(Message message) {
    MarkScope scope = scope(message);
    return new Mark(scope.channel(), scope.topic(), message.id());
  }

  /**
   * Whether it has a mark under its own names, though they now stand for earlier ones. Stored
   * format 1 kept a mark under whichever names a process used.
   */
  public boolean isMarkedUnderOwnNames(Message message) {
    return reader(message)
        .filter(
            reader ->
                reader.isRenamed()
                    && Instant.ofEpochMilli(reader.since())
                        .plus(Mark.LIFETIME)
                        .isAfter(Instant.now()))
        .map(reader -> new Mark(reader.channel(), reader.topic(), message.id()))
        .filter(mark -> message.attempt().offTheClock(() -> store.isMarked(mark)))
        .isPresent();
  }

  /** Whether a failed message is from the same reader as this one, perhaps under earlier names. */
  public boolean isSameReader(FailedMessage failed, Message message) {
    String channel = failed.message().channel().orElse(failed.worker());
    return failed.worker().equals(options.worker())
        || message.channel().equals(Optional.of(channel))
        || Stream.of(channel, failed.worker())
            .flatMap(name -> store.names().reader(name, failed.message().topic()).stream())
            .anyMatch(reader -> reader.marks().equals(scope(message)));
  }

  private MarkScope scope(Message message) {
    return reader(message)
        .map(Reader::marks)
        .orElseGet(
            () ->
                new MarkScope(options.channelOr(message.channel().orElse(null)), message.topic()));
  }

  private Optional<Reader> reader(Message message) {
    return message.origin().map(origin -> readers.get(names(message, origin)));
  }

  private Names names(Message message, Origin origin) {
    return new Names(options.channelOr(message.channel().orElse(null)), message.topic(), origin);
  }
}
