package dev.mailroom.operations.internal;

import dev.mailroom.Outage;
import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.Edits;
import dev.mailroom.store.internal.names.MarkScope;
import dev.mailroom.store.internal.names.NameRegistry;
import dev.mailroom.store.internal.names.Reader;
import dev.mailroom.store.spi.FailedHead;
import dev.mailroom.store.spi.Mark;
import java.util.List;
import java.util.Optional;

/** Reads one message of the store's {@code failed}, and retries it with a corrected body. */
public record MessageEditor(Deployment deployment) {
  /** Returns the message with this key, unless it has been applied, edited or purged. */
  public Optional<FailedMessage> get(String key) {
    return deployment.store().failedLog().get(key);
  }

  /**
   * Returns the body for a person to edit: the text within the Base64 and gzip that its topic
   * declares, or the body as it came if that gives no text.
   */
  public String editableBody(FailedMessage failed) {
    String body = failed.message().body();
    return encoding(failed).decode(body).orElse(body);
  }

  /** Returns the body that the message arrived with, if it has been edited. */
  public Optional<String> originalBody(FailedMessage failed) {
    return Edits.originalBody(failed.message())
        .map(body -> encoding(failed).decode(body).orElse(body));
  }

  /**
   * Replaces a message's body and redrives it.
   *
   * @param body the new body, in the form of {@link #editableBody}
   * @param options must not ask for a dry run
   * @return the edited message, which has a new key if its body has changed
   * @throws Refusal if the message is gone or cannot be sent, or the body does not suit it
   */
  public FailedMessage editAndRetry(String key, String body, RedriveOptions options) {
    FailedMessage failed =
        get(key)
            .orElseThrow(
                () ->
                    new Refusal(
                        "the message is no longer in failed; it has been applied, edited or purged"));
    FailedHead head = FailedHead.fromBson(failed.toBson());
    StoredDeadLetters letters = new StoredDeadLetters(deployment);
    checkEditable(head, options);
    letters.destination(head, options);
    FailedMessage edited = store(failed, body);
    // The edit is stored first, so that a crash loses nothing.
    if (!edited.key().equals(key) && letters.purge(List.of(head)) == 0) {
      throw new Refusal(
          "the message has just been applied, edited or purged, or has failed again, so your edit was not sent; it is in failed with the key %s, for you to redrive or purge"
              .formatted(edited.key()));
    }
    try {
      letters.redrive(List.of(FailedHead.fromBson(edited.toBson())), options);
    } catch (Outage e) {
      throw new Outage(
          "the edit is stored but was not sent, so redrive the message: " + Text.firstLine(e), e);
    }
    return edited;
  }

  private void checkEditable(FailedHead head, RedriveOptions options) {
    if (head.worker().equals(StoreOutbox.WORKER)) {
      throw new Refusal(
          "an outbox record cannot be edited, as the outbox could not keep its original; send a corrected message, and purge this one");
    }
    if (options.holdsBack(head)) {
      throw new Refusal(
          "the message is older than marks are kept, so a duplicate that was applied since would count twice; pass --as-new to send it");
    }
    MarkScope scope =
        NameRegistry.of(deployment.store())
            .reader(head.channel(), head.topic())
            .map(Reader::marks)
            .orElseGet(() -> new MarkScope(head.channel(), head.topic()));
    if (deployment.store().isMarked(new Mark(scope.channel(), scope.topic(), head.id()))) {
      throw new Refusal(
          "a message with this id has been applied since, so its worker would ignore the edit; purge it");
    }
  }

  /** Stores the message with the new body, unless that is the old one. */
  private FailedMessage store(FailedMessage failed, String body) {
    if (body.isBlank()) {
      throw new Refusal("the new body is empty; to drop the message, purge it");
    }
    if (body.equals(editableBody(failed))) {
      return failed;
    }
    BodyEncoding encoding = encoding(failed);
    boolean wasDecoded = encoding.decode(failed.message().body()).isPresent();
    try {
      FailedMessage edited = Edits.withBody(failed, wasDecoded ? encoding.encode(body) : body);
      deployment.store().addFailed(edited);
      return edited;
    } catch (Reject unsuitable) {
      throw new Refusal("the new body cannot be stored: " + Text.firstLine(unsuitable));
    }
  }

  /** The message may have failed before its topic was renamed. */
  private BodyEncoding encoding(FailedMessage failed) {
    String name = failed.message().topic();
    return deployment
        .topicReadAs(name)
        .or(
            () ->
                Optional.ofNullable(EncodedTopics.inStore(deployment).get(name))
                    .map(deployment::topic))
        .map(topic -> BodyEncoding.of(topic.encodings()))
        .orElse(BodyEncoding.NONE);
  }
}
