package dev.mailroom.console.internal.pages;

import dev.mailroom.console.internal.http.Request;
import dev.mailroom.console.internal.http.SealedText;
import dev.mailroom.internal.Text;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.Page;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.store.spi.FailedHead;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists the failed messages, by cause or one by one. */
public record FailedPages(Deployment deployment, Redaction redaction) {
  private static final int PAGE = 50;

  private record Choice(String name, boolean selected) {}

  /**
   * What the two lists share.
   *
   * @param wider the filter without its cause, for the tab of all causes
   * @param cause the words of the cause that the list is limited to
   * @param first the link to the first page, on a later one
   */
  private record Listing(
      Filter filter,
      Filter wider,
      List<Choice> workers,
      boolean byCause,
      @Nullable String cause,
      String summary,
      List<?> rows,
      @Nullable String first,
      @Nullable String next) {}

  /** One cause. The row for the causes that a summary has no room for has no selector. */
  private record CauseRow(
      @Nullable Filter selector,
      String words,
      String worker,
      long messages,
      long redriven,
      Instant last,
      String ago) {}

  private record MessageRow(
      String link,
      String id,
      String worker,
      String words,
      boolean redriven,
      boolean edited,
      Instant failedAt,
      String ago) {}

  /** Turns the search form into the address of its result. */
  public Reply search(Request request) {
    Filter filter = Filter.of(request, redaction);
    String text = request.parameter("text").orElse("").strip();
    if (!text.isEmpty()) {
      filter = filter.with("q", SealedText.seal(request, text));
    }
    return new Reply.Redirect(filter.link(text.isEmpty() ? "/failed" : "/failed/messages"));
  }

  public View causes(Request request, Progress progress) {
    Filter filter = Filter.of(request, redaction);
    var groups = FailedMessages.inStore(deployment).summary(filter.selection(), progress);
    int skipped = (int) Math.min(request.count("skip"), groups.size());
    List<CauseRow> rows =
        groups.stream().skip(skipped).limit(PAGE).map(group -> row(filter, group)).toList();
    long total = groups.stream().mapToLong(FailedMessages.Group::messages).sum();
    String summary =
        Formats.messages(total)
            + " of "
            + groups.size()
            + (groups.size() == 1 ? " cause" : " causes");
    String next = filter.with("skip", String.valueOf(skipped + PAGE)).link("/failed");
    Listing listing =
        new Listing(
            filter,
            filter.without("cause"),
            workers(filter),
            true,
            null,
            summary,
            rows,
            skipped == 0 ? null : filter.link("/failed"),
            skipped + PAGE < groups.size() ? next : null);
    boolean isDraining = filter.search() == null && rows.stream().anyMatch(row -> row.redriven > 0);
    return new View("causes", "Failed messages", listing).liveIf(isDraining);
  }

  private CauseRow row(Filter filter, FailedMessages.Group group) {
    String causeId = group.causeId();
    return new CauseRow(
        causeId == null ? null : filter.with("worker", group.worker()).with("cause", causeId),
        redaction.cause(group.worker(), group.cause()),
        group.worker(),
        group.messages(),
        group.redriven(),
        group.last(),
        Formats.fromNow(group.last()));
  }

  public View messages(Request request, Progress progress) {
    Filter filter = Filter.of(request, redaction);
    String after = request.parameter("after").orElse("");
    Page<FailedHead> page =
        FailedMessages.inStore(deployment).list(filter.selection(), after, PAGE, progress);
    List<FailedHead> heads = page.items();
    String next = page.next();
    boolean isAll = after.isEmpty() && next == null;
    Listing listing =
        new Listing(
            filter,
            filter.without("cause"),
            workers(filter),
            false,
            filter.causeId() == null || heads.isEmpty() ? null : redaction.causeOf(heads.get(0)),
            Formats.messages(heads.size()) + (isAll ? "" : " on this page") + ", the oldest first",
            heads.stream().map(this::row).toList(),
            after.isEmpty() ? null : filter.link("/failed/messages"),
            next == null ? null : filter.with("after", next).link("/failed/messages"));
    return new View("messages", "Failed messages", listing);
  }

  private MessageRow row(FailedHead head) {
    return new MessageRow(
        MessagePages.link(head.key()),
        Text.shorten(head.id(), 80),
        head.worker(),
        Objects.requireNonNullElse(redaction.payload(head.reason()), redaction.causeOf(head)),
        head.redriven(),
        head.edited(),
        head.failedAt(),
        Formats.fromNow(head.failedAt()));
  }

  private List<Choice> workers(Filter filter) {
    return Stream.concat(
            deployment.workers().stream().map(Deployment.Worker::name),
            Stream.ofNullable(filter.worker()))
        .distinct()
        .map(name -> new Choice(name, name.equals(filter.worker())))
        .toList();
  }
}
