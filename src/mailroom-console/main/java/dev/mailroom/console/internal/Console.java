package dev.mailroom.console.internal;

import dev.mailroom.console.internal.http.CsrfToken;
import dev.mailroom.console.internal.http.HttpError;
import dev.mailroom.console.internal.http.LoopbackServer;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.console.internal.http.Response;
import dev.mailroom.console.internal.pages.ActionLog;
import dev.mailroom.console.internal.pages.Errors;
import dev.mailroom.console.internal.pages.FailedPages;
import dev.mailroom.console.internal.pages.JobPages;
import dev.mailroom.console.internal.pages.Jobs;
import dev.mailroom.console.internal.pages.MessagePages;
import dev.mailroom.console.internal.pages.OutboxPages;
import dev.mailroom.console.internal.pages.OverviewPage;
import dev.mailroom.console.internal.pages.Redaction;
import dev.mailroom.console.internal.pages.Reply;
import dev.mailroom.console.internal.pages.Sampler;
import dev.mailroom.console.internal.pages.TimerPages;
import dev.mailroom.console.internal.pages.View;
import dev.mailroom.operations.internal.Deployment;
import dev.mailroom.operations.internal.Progress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * The web console, as a thread-safe function from a request to a response. It protects its forms
 * and logs each action, but lets everyone in. Serve it with {@link LoopbackServer}, or behind an
 * application's own security.
 *
 * <p>It asks no server anything until its first request, or until {@link #startSampling}.
 */
public final class Console implements AutoCloseable {
  private static final Map<String, String> ASSETS =
      Map.of(
          "/console.css", "text/css",
          "/console.js", "text/javascript",
          "/icon.svg", "image/svg+xml");

  private static final long MAX_WAIT_MILLIS = 2000;

  /** A search changes nothing. It is a POST so that its text is in no address. */
  private static final String SEARCH = "/failed/search";

  private final Map<String, BiFunction<Request, Progress, View>> pages = new HashMap<>();
  private final Map<String, Function<Request, Reply>> actions = new HashMap<>();
  private final Templates templates = new Templates();
  private final PageLoads loads = new PageLoads(MAX_WAIT_MILLIS);
  private final Jobs jobs = new Jobs();
  private final ConsoleOptions options;
  private final Sampler sampler;

  public Console(Deployment deployment, ConsoleOptions options) {
    this.options = options;
    sampler = new Sampler(deployment);
    Redaction redaction = new Redaction(options.hideBodies());
    OverviewPage overview = new OverviewPage(deployment, sampler);
    FailedPages failed = new FailedPages(deployment, redaction);
    MessagePages message = new MessagePages(deployment, redaction);
    JobPages job = new JobPages(deployment, redaction, jobs);
    OutboxPages outbox = new OutboxPages(deployment, redaction);
    TimerPages timers = new TimerPages(deployment, redaction);

    page("/", request -> overview.show());
    pages.put("/failed", failed::causes);
    pages.put("/failed/messages", failed::messages);
    page("/failed/message", message::show);
    page("/outbox", outbox::list);
    page("/timers", timers::list);
    page("/jobs", request -> job.list());
    page("/jobs/job", job::show);

    action("/failed/redrive", job::confirmRedrive, job::redrive);
    action("/failed/purge", job::confirmPurge, job::purge);
    action("/failed/edit", (request, progress) -> message.editor(request), message::edit);
    action("/outbox/skip", (request, progress) -> outbox.confirmSkip(request), outbox::skip);
    action("/timers/cancel", (request, progress) -> timers.confirmCancel(request), timers::cancel);
    actions.put("/jobs/stop", job::stop);
    actions.put(SEARCH, failed::search);
  }

  private void page(String path, Function<Request, View> page) {
    pages.put(path, (request, progress) -> page.apply(request));
  }

  /** Adds a path at which a GET shows a form, and a POST acts on it. */
  private void action(
      String path, BiFunction<Request, Progress, View> form, Function<Request, Reply> action) {
    pages.put(path, form);
    actions.put(path, action);
  }

  /** Starts the overview's charts now, and not when someone first opens it. */
  public void startSampling() {
    sampler.start();
  }

  /** Answers a request. A server that is down, or any other error, gives a page that says so. */
  public Response handle(Request request) {
    String mediaType = ASSETS.get(request.path());
    if (mediaType != null) {
      return Response.of(200, mediaType, Templates.resource(request.path().substring(1)));
    }
    CsrfToken csrf = new CsrfToken(request);
    boolean isForm = request.method().equals("POST");
    Reply reply;
    try {
      reply = isForm ? act(request, csrf) : show(request);
    } catch (RuntimeException e) {
      reply = Errors.page(e);
    }
    if (reply instanceof Reply.Redirect redirect) {
      return Response.redirect(request.basePath() + redirect.path());
    }
    View view = (View) reply;
    if (isForm) {
      ActionLog.failed(request, view);
    }
    String html = templates.render(view, request, options, csrf);
    return csrf.addTo(Response.of(view.status(), "text/html", html));
  }

  private View show(Request request) {
    if (!List.of("GET", "HEAD").contains(request.method())) {
      throw new HttpError(405, "The console takes only GET and POST.");
    }
    var page = route(pages, request);
    return loads.load(request, progress -> page.apply(request, progress));
  }

  private Reply act(Request request, CsrfToken csrf) {
    Function<Request, Reply> action = route(actions, request);
    csrf.check();
    if (changesSomething(request)) {
      loads.forget();
    }
    return action.apply(request);
  }

  private boolean changesSomething(Request request) {
    return actions.containsKey(request.path()) && !request.path().equals(SEARCH);
  }

  private <T> T route(Map<String, T> routes, Request request) {
    if (options.readOnly() && changesSomething(request)) {
      throw new HttpError(403, "This console is read-only, so it changes nothing.");
    }
    T route = routes.get(request.path().isEmpty() ? "/" : request.path());
    if (route == null) {
      throw new HttpError(404, "There is no such page.");
    }
    return route;
  }

  /** Stops sampling, and lets each running job finish the page of messages that it is at. */
  @Override
  public void close() {
    sampler.close();
    loads.close();
    jobs.close();
  }
}
