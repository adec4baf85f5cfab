package dev.mailroom.console.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.Template;
import dev.mailroom.console.internal.http.CsrfToken;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.console.internal.pages.Formats;
import dev.mailroom.console.internal.pages.Liveness;
import dev.mailroom.console.internal.pages.View;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Renders a view with its Mustache template. No template turns the escaping off. */
final class Templates {
  private final Map<String, Template> compiled = new ConcurrentHashMap<>();
  private final Mustache.Compiler compiler =
      Mustache.compiler()
          .nullValue("")
          .emptyStringIsFalse(true)
          .zeroIsFalse(true)
          .withFormatter(Formats::text)
          .withLoader(name -> new StringReader(source(name)));

  /** What every template can use, besides its view's model. */
  private record Frame(
      String base,
      String title,
      Liveness liveness,
      List<String> gaps,
      List<Tab> tabs,
      boolean readOnly,
      boolean hideBodies,
      String formEncoding,
      Set<Map.Entry<String, String>> guardFields) {}

  private record Tab(String path, String label, boolean current) {}

  String render(View view, Request request, ConsoleOptions options, CsrfToken csrf) {
    Map<String, String> guardFields = new HashMap<>(request.hostFields());
    guardFields.put(CsrfToken.FIELD, csrf.value());
    Frame frame =
        new Frame(
            request.basePath(),
            view.title(),
            view.liveness(),
            view.gaps(),
            tabs(request.path()),
            options.readOnly(),
            options.hideBodies(),
            request.formEncoding(),
            guardFields.entrySet());
    StringWriter html = new StringWriter();
    compiled
        .computeIfAbsent(view.template(), name -> compiler.compile(source(name)))
        .execute(view.model(), frame, html);
    return html.toString();
  }

  private static List<Tab> tabs(String path) {
    List<Tab> tabs = new ArrayList<>(List.of(new Tab("/", "Overview", path.length() <= 1)));
    for (String label : List.of("Failed", "Outbox", "Timers", "Jobs")) {
      String start = "/" + label.toLowerCase(Locale.ROOT);
      tabs.add(new Tab(start, label, path.startsWith(start)));
    }
    return tabs;
  }

  private static String source(String template) {
    return resource("templates/" + template + ".mustache");
  }

  static String resource(String name) {
    try (InputStream in = Templates.class.getResourceAsStream("/dev/mailroom/console/" + name)) {
      return new String(Objects.requireNonNull(in, name).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
