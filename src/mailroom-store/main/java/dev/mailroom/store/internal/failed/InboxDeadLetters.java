package dev.mailroom.store.internal.failed;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.Reject;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.spi.Attempt;
import dev.mailroom.spi.DeadLetterSink;
import dev.mailroom.spi.Notes;
import dev.mailroom.spi.Source;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.Remove;
import dev.mailroom.store.internal.InboxOptions;
import dev.mailroom.store.internal.Marks;
import dev.mailroom.store.internal.merge.Version;
import dev.mailroom.store.internal.names.Claim;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.spi.InboxStore;
import dev.mailroom.store.spi.Removal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Moves an inbox's messages to {@code failed}, and runs them again when they are redriven. */
public record InboxDeadLetters(InboxStore store, InboxOptions options, Marks marks)
    implements DeadLetterSink {

  @Override
  public Runnable open(Source source, @Nullable String channel) {
    Optional<Claim> claim = marks.claimOf(source, channel);
    if (claim.isPresent()) {
      NameRegistry.of(store).claim(List.of(claim.get()));
      StoreOutbox.of(store).topics().claimTimers(true);
    }
    FailedRetention retention = StoreOutbox.of(store).relays().retention;
    retention.cover(options.worker(), source.name());
    Runnable stopRetention = retention.start();
    return () -> {
      stopRetention.run();
      claim.ifPresent(one -> NameRegistry.of(store).release(one.origin()));
    };
  }

  /** Returns this inbox's claim on a source, for a caller that starts several loops together. */
  public Optional<Claim> claimOf(Source source) {
    return marks.claimOf(source, null);
  }

  @Override
  public Notes notes() {
    return store.notes();
  }

  @Override
  public boolean accept(Message received, Throwable failure, int attempts) {
    Message message = options.onChannel(received);
    marks.claimOrigin(message, true);
    if (!message.isTicket()) {
      return add(message, failure, attempts).isPresent();
    }
    Optional<FailedMessage> failed = find(message).filter(one -> marks.isSameReader(one, message));
    if (failed.isEmpty()) {
      return false;
    }
    Optional<String> added = add(original(failed.get(), message).build(), failure, attempts);
    if (!added.equals(Optional.of(keyIn(message)))) {
      remove(message);
    }
    return added.isPresent();
  }

  /** Stores a failed message and returns its key, or returns empty if it is already applied. */
  private Optional<String> add(Message received, Throwable failure, int attempts) {
    // The body may still be encoded, so only the id that the run found can be trusted.
    String id = received.attempt().identifiedAs().orElse(received.id());
    // A duplicate that was applied meanwhile may be the very reason that this one was rejected.
    if (store.isMarked(marks.of(received.toBuilder().id(id).build()))) {
      return Optional.empty();
    }
    String storedId = received.attempt().identifiedAs().orElseGet(() -> idInBody(received));
    FailedMessage failed =
        FailedMessage.of(options.worker(), storedId, received, failure, attempts);
    Removal removal = options.removal(received, Remove.FAILED);
    if (removal == null) {
      store.addFailed(failed);
    } else {
      store.addFailed(failed, removal);
    }
    new FailedEvents(store.notes()).add(received, marks.of(received));
    return Optional.of(failed.key());
  }

  private String idInBody(Message received) {
    try {
      return options.identify(received).id();
    } catch (Reject noId) {
      return received.id();
    }
  }

  /** Runs a ticket's message, then removes it. If it is gone, an earlier ticket has applied it. */
  @Override
  public boolean redrive(Message received, MessageIterator iterator) throws Exception {
    Message ticket = options.onChannel(received);
    Attempt attempt = ticket.attempt();
    marks.claimOrigin(ticket, attempt.reachedInbox(this));
    FailedMessage failed = attempt.offTheClock(() -> find(ticket)).orElse(null);
    if (failed == null) {
      attempt.foundMark();
      return true;
    }
    if (!attempt.offTheClock(() -> marks.isSameReader(failed, ticket))) {
      return false;
    }
    Map<String, String> attributes = new HashMap<>(failed.message().attributes());
    if (ticket.attributes().containsKey(Version.OVERRIDE)) {
      attributes.put(Version.OVERRIDE, "true");
    }
    Map<String, String> system = new HashMap<>(failed.message().systemAttributes());
    system.put(Message.REDRIVEN, "true");
    Message message =
        original(failed, ticket).attributes(attributes).systemAttributes(system).build();
    iterator.handle(message);
    if (attempt.isAbandoned()) {
      throw new InterruptedException("the run was cut short, so its message stays in failed");
    }
    return attempt.offTheClock(
        () -> {
          new FailedEvents(store.notes()).redriven(message, marks.of(message));
          remove(ticket);
          return true;
        });
  }

  private static Message.Builder original(FailedMessage failed, Message ticket) {
    return failed.message().toBuilder()
        .topic(ticket.topic())
        .channel(ticket.channel().orElse(null))
        .origin(ticket.origin().orElse(null))
        .mapper(ticket.mapper())
        .codec(ticket.codec().orElse(null))
        .attempt(ticket.attempt());
  }

  private Optional<FailedMessage> find(Message ticket) {
    return store.failedLog().get(keyIn(ticket));
  }

  private void remove(Message ticket) {
    store.failedLog().remove(List.of(keyIn(ticket)));
  }

  private static String keyIn(Message ticket) {
    return Objects.requireNonNull(ticket.attributes().get(Message.REDRIVE));
  }
}
