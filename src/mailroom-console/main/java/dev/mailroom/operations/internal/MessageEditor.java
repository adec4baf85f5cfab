package dev.mailroom.operations.internal;

import dev.mailroom.Reject;
import dev.mailroom.internal.Text;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.Edits;
import dev.mailroom.store.spi.FailedHead;
import java.util.List;
import java.util.Optional;

/** Reads one message of the store's {@code failed}, and retries it with a corrected body. */
public record MessageEditor(Deployment deployment) {
  /** Returns the message with this key, unless it has been applied, edited or purged. */
  public Optional<FailedMessage> get(String key) {
    return deployment.store().failedLog().get(key);
  }

  /** Returns the body for a person to edit, without the Base64 and gzip that its topic undoes. */
  public String editableBody(FailedMessage failed) {
    return encoding(failed).decode(failed.message().body());
  }

  /** Returns the body that the message arrived with, if it has been edited. */
  public Optional<String> originalBody(FailedMessage failed) {
    return Edits.originalBody(failed.message()).map(encoding(failed)::decode);
  }

  /**
   * Replaces a message's body and redrives it. If it cannot be sent, nothing is changed.
   *
   * @param body the new body, in the form of {@link #editableBody}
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
    if (body.isBlank()) {
      throw new Refusal("the new body is empty; to drop the message, purge it");
    }
    StoredDeadLetters letters = new StoredDeadLetters(deployment);
    FailedHead head = FailedHead.fromBson(failed.toBson());
    if (options.holdsBack(head)) {
      throw new Refusal(
          "the message is older than marks are kept, so a twin that was applied since would count twice; pass --as-new to send it");
    }
    letters.destination(head, options);
    FailedMessage edited;
    try {
      // An unchanged body may be a pointer into S3, which must not be encoded.
      boolean isSame = body.equals(editableBody(failed));
      edited = isSame ? failed : Edits.withBody(failed, encoding(failed).encode(body));
      if (options.dryRun()) {
        return edited;
      }
      deployment.store().addFailed(edited);
    } catch (Reject unsuitable) {
      throw new Refusal("the new body cannot be stored: " + Text.firstLine(unsuitable));
    }
    if (!edited.key().equals(key)) {
      letters.purge(List.of(head));
    }
    letters.redrive(List.of(FailedHead.fromBson(edited.toBson())), options);
    return edited;
  }

  private BodyEncoding encoding(FailedMessage failed) {
    return BodyEncoding.of(
        deployment
            .topicReadAs(failed.message().topic())
            .map(Deployment.Topic::encodings)
            .orElse(List.of()));
  }
}
