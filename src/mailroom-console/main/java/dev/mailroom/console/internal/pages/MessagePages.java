package dev.mailroom.console.internal.pages;

import dev.mailroom.Message;
import dev.mailroom.Outage;
import dev.mailroom.console.internal.http.HttpError;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.MessageEditor;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.RedriveOptions;
import dev.mailroom.operations.internal.Refusal;
import dev.mailroom.outbox.internal.StoreOutbox;
import dev.mailroom.store.FailedMessage;
import dev.mailroom.store.internal.failed.FailureCause;
import dev.mailroom.store.spi.FailedHead;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Shows one failed message, and edits it. */
public record MessagePages(Deployment deployment, Redaction redaction) {
  /** The parts of a message that can quote its payload. */
  private record Payload(
      String reason,
      String indented,
      @Nullable String stored,
      @Nullable String original,
      @Nullable String envelope,
      String trace,
      @Nullable String group,
      List<Map.Entry<String, String>> attributes) {}

  private record Details(
      FailedHead head,
      String cause,
      Filter alone,
      Filter alike,
      String ago,
      Instant sentAt,
      long characters,
      boolean failedAgain,
      boolean editable,
      @Nullable Payload payload) {}

  private record Form(
      String key,
      @Nullable String reason,
      String body,
      @Nullable String problem,
      RedriveOptions options) {
    View view() {
      return new View("edit", "Edit and retry", this);
    }
  }

  static String link(String key) {
    return Formats.link("/failed/message", Map.of("key", key));
  }

  public View show(Request request) {
    String key = request.required("key");
    Optional<FailedMessage> failed = new MessageEditor(deployment).get(key);
    boolean isRetried = request.parameter("retried").isPresent();
    if (failed.isEmpty()) {
      return isRetried ? goneAfterRetry() : gone();
    }
    Filter alone = Filter.of(key, failed.get().failedAt());
    // Only a listing tells whether the message is being redriven. The listing is empty if the
    // message has changed since it was read.
    List<FailedHead> listed =
        FailedMessages.inStore(deployment).list(alone.selection(), "", 1, new Progress()).items();
    FailedHead head = listed.isEmpty() ? FailedHead.fromBson(failed.get().toBson()) : listed.get(0);
    Details details =
        new Details(
            head,
            redaction.causeOf(head),
            alone,
            Filter.ALL.with("worker", head.worker()).with("cause", FailureCause.id(head.cause())),
            Formats.fromNow(head.failedAt()),
            failed.get().message().sentAt(),
            head.size(),
            isRetried && !listed.isEmpty() && !head.redriven(),
            !redaction.hides() && !head.worker().equals(StoreOutbox.WORKER),
            redaction.hides() ? null : payload(failed.get(), head));
    return new View("message", "Failed message", details)
        .liveIf(listed.isEmpty() || head.redriven());
  }

  private Payload payload(FailedMessage failed, FailedHead head) {
    MessageEditor editor = new MessageEditor(deployment);
    Message message = failed.message();
    String indented = JsonIndenter.indent(editor.editableBody(failed));
    return new Payload(
        failed.reason(),
        indented,
        indented.equals(message.body()) ? null : message.body(),
        editor.originalBody(failed).orElse(null),
        message.envelope().orElse(null),
        failed.error(),
        head.group(),
        List.copyOf(new TreeMap<>(message.attributes()).entrySet()));
  }

  private static View gone() {
    return View.note(
        404,
        "This message has left the failed list",
        "Its worker has applied it, or someone has edited or purged it.",
        "/failed",
        "See what is left");
  }

  private static View goneAfterRetry() {
    return View.note(
        200,
        "The edited message has left the failed list",
        "Its worker has applied it, unless someone else has just edited or purged it.",
        "/failed",
        "See what is left");
  }

  public View editor(Request request) {
    redaction.checkShowsBodies();
    String key = request.required("key");
    return new MessageEditor(deployment)
        .get(key)
        .map(
            failed ->
                new Form(key, failed.reason(), editableBody(failed), null, RedriveOptions.DEFAULT))
        .map(Form::view)
        .orElseGet(MessagePages::gone);
  }

  public Reply edit(Request request) {
    redaction.checkShowsBodies();
    String key = request.required("key");
    String typed = request.parameter("body").orElse("");
    RedriveOptions options = JobPages.redriveOptions(request);
    MessageEditor editor = new MessageEditor(deployment);
    try {
      FailedMessage failed =
          editor
              .get(key)
              .orElseThrow(
                  () -> new Refusal("the message has since been applied, edited or purged"));
      String body = withLineEndsOf(editableBody(failed), typed);
      ActionLog.asked(
          request,
          "edit and retry the message "
              + failed.id()
              + " of "
              + failed.worker()
              + ActionLog.describe(options));
      FailedMessage edited = editor.editAndRetry(key, body, options);
      ActionLog.ended("edited and sent back the message " + failed.id());
      boolean isSame = edited.message().body().equals(failed.message().body());
      return new Reply.Redirect(link(isSame ? key : edited.key()) + "&retried=1");
    } catch (Refusal | Outage e) {
      // The form comes back with the user's text, so that their work is not lost.
      Form form = new Form(key, null, typed, Errors.describe(e), options);
      return form.view().withStatus(e instanceof Outage ? 503 : 400);
    }
  }

  private String editableBody(FailedMessage failed) {
    String body = new MessageEditor(deployment).editableBody(failed);
    if (body.contains("\0") || !withLineEndsOf(body, body).equals(body)) {
      throw new HttpError(
          400,
          "This body has a NUL character or unusual line ends, so a browser would change it. Edit it with \"mailroom failed edit\".");
    }
    return body;
  }

  /** A browser sends every line end as CR LF. */
  private static String withLineEndsOf(String original, String text) {
    return text.replaceAll("\r\n|\r|\n", original.contains("\r\n") ? "\r\n" : "\n");
  }
}
