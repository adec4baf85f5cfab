package dev.mailroom.console.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.console.internal.http.Request;
import dev.mailroom.console.internal.http.Response;
import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Uses a console under a base path as a browser without scripts would, with one cookie. */
final class Visitor {
  static final String BASE = "/admin/mailroom";

  private static final Pattern LINK = Pattern.compile("href=\"(/[^\"]*)\"");
  private static final Pattern HIDDEN =
      Pattern.compile("<input type=\"hidden\" name=\"([^\"]*)\" value=\"([^\"]*)\">");

  final Map<String, String> headers = new HashMap<>();
  private final Console console;

  Visitor(Console console) {
    this.console = console;
  }

  /** Opens an address, which starts with the base path. */
  Response open(String address) {
    return send("GET", address, Map.of());
  }

  Response get(String path) {
    return open(BASE + path);
  }

  Response search(String text) {
    return submit(get("/failed"), Map.of("text", text));
  }

  /** Follows the first link that starts with this path. */
  Response follow(Response page, String path) {
    return open(links(page).filter(link -> link.startsWith(BASE + path)).findFirst().orElseThrow());
  }

  /** Submits a page's form with these further fields, and follows a redirect. */
  Response submit(Response page, Map<String, String> more) {
    Matcher action = Pattern.compile("method=\"post\" action=\"([^\"]*)\"").matcher(page.body());
    assertThat(action.find()).as("a form in %s", page.body()).isTrue();
    Map<String, String> fields = hiddenFields(page);
    fields.putAll(more);
    Response response = send("POST", action.group(1), fields);
    return response.status() == 303 ? open(response.headers().get("Location")) : response;
  }

  Response send(String method, String address, Map<String, String> fields) {
    assertThat(address).startsWith(BASE);
    String[] pathAndQuery = address.substring(BASE.length()).split("\\?", 2);
    Map<String, String> parameters = new HashMap<>(fields);
    Stream.of(pathAndQuery)
        .skip(1)
        .flatMap(query -> Stream.of(query.split("&", 0)))
        .map(field -> field.split("=", 2))
        .forEach(field -> parameters.put(field[0], URLDecoder.decode(field[1], UTF_8)));
    Response response =
        console.handle(
            new Request(
                method,
                BASE,
                pathAndQuery[0],
                parameters,
                headers,
                "grace",
                Map.of("_csrf", "the host's"),
                "multipart/form-data"));
    Optional.ofNullable(response.headers().get("Set-Cookie"))
        .ifPresent(cookie -> headers.put("cookie", cookie.split(";", 2)[0]));
    return response;
  }

  /** Opens every page that links lead to, and returns each by its address. */
  Map<String, Response> crawl() {
    Map<String, Response> pages = new LinkedHashMap<>();
    Deque<String> found = new ArrayDeque<>(List.of(BASE + "/"));
    while (!found.isEmpty()) {
      String address = found.pop();
      if (!pages.containsKey(address)) {
        pages.put(address, open(address));
        links(pages.get(address)).forEach(found::add);
      }
    }
    return pages;
  }

  static Stream<String> links(Response page) {
    return LINK.matcher(page.body()).results().map(link -> unescape(link.group(1)));
  }

  static Map<String, String> hiddenFields(Response page) {
    Map<String, String> fields = new HashMap<>();
    HIDDEN
        .matcher(page.body())
        .results()
        .forEach(one -> fields.put(one.group(1), unescape(one.group(2))));
    return fields;
  }

  /** Returns what a page says, on one line. */
  static String text(Response page) {
    return unescape(page.body().replaceAll("<[^>]*>", " ").replaceAll("\\s+", " "));
  }

  private static String unescape(String html) {
    return html.replace("&#x3D;", "=")
        .replace("&#39;", "'")
        .replace("&quot;", "\"")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&");
  }
}
