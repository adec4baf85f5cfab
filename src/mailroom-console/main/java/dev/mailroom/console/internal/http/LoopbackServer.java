package dev.mailroom.console.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.mailroom.internal.Daemons;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Serves a handler on the loopback address, to whoever has the token in its {@link #link}.
 *
 * <p>The link sets a cookie, so that no other address needs the token. Browsers send a cookie to
 * every port of its host. The pages therefore live under a random path, to which the cookie is
 * limited, and another server on this machine never receives it.
 */
public final class LoopbackServer implements AutoCloseable {
  private static final String USER = "the holder of the link";
  private static final String FORM_ENCODING = "application/x-www-form-urlencoded";
  private static final String TOKEN_COOKIE = "mailroom-token";

  /** It allows any port, because a tunnel may give the server another one. */
  private static final Pattern LOOPBACK_HOST =
      Pattern.compile("(?i)(127\\.0\\.0\\.1|localhost|\\[::1])(:\\d{1,5})?");

  /** A form can take three bytes for each byte of a MongoDB document of 16 MiB. */
  private static final int LARGEST_FORM = 50 << 20;

  private final String token = Secrets.random(24);
  private final String basePath = "/" + Secrets.random(8);
  private final Function<Request, Response> handler;
  private final HttpServer server;

  /** Starts the server. Port 0 picks a free port. */
  public LoopbackServer(int port, Function<Request, Response> handler) throws IOException {
    this.handler = handler;
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    server = HttpServer.create(new InetSocketAddress(loopback, port), 0);
    server.createContext("/", this::serve);
    server.setExecutor(Daemons.named("console"));
    server.start();
  }

  /** Returns the address that lets a browser in. Keep it out of logs. */
  public URI link() {
    int port = server.getAddress().getPort();
    return URI.create("http://127.0.0.1:" + port + basePath + "/?token=" + token);
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response;
      try {
        response = handler.apply(admit(exchange));
      } catch (HttpError refusal) {
        response = Response.of(refusal.status(), "text/plain", refusal.getMessage() + "\n");
      }
      response.headers().forEach(exchange.getResponseHeaders()::add);
      byte[] body = exchange.getRequestMethod().equals("HEAD") ? new byte[0] : response.bytes();
      exchange.sendResponseHeaders(response.status(), body.length == 0 ? -1 : body.length);
      exchange.getResponseBody().write(body);
    }
  }

  /** Checks the host and the token, and only then reads the form. */
  private Request admit(HttpExchange exchange) throws IOException {
    Map<String, String> headers = new HashMap<>();
    exchange.getRequestHeaders().forEach((name, all) -> headers.put(name, String.join("; ", all)));
    if (!LOOPBACK_HOST.matcher(headers.getOrDefault("Host", "")).matches()) {
      throw new HttpError(403, "The console answers only as 127.0.0.1 or localhost.");
    }
    URI uri = exchange.getRequestURI();
    String query = Objects.requireNonNullElse(uri.getRawQuery(), "");
    if (Secrets.areEqual(token, decode(query).getOrDefault("token", ""))) {
      exchange
          .getResponseHeaders()
          .add("Set-Cookie", Secrets.cookie(TOKEN_COOKIE, token, basePath));
    } else if (Secrets.cookies(headers, TOKEN_COOKIE)
        .noneMatch(cookie -> Secrets.areEqual(token, cookie))) {
      throw new HttpError(
          401,
          "Open the link that the Mailroom console printed when it started. Each start makes a new one.");
    }
    if (!(uri.getRawPath() + "/").startsWith(basePath + "/")) {
      throw new HttpError(404, "There is no such page. Open the link that the console printed.");
    }
    byte[] form = exchange.getRequestBody().readNBytes(LARGEST_FORM + 1);
    if (form.length > LARGEST_FORM) {
      throw new HttpError(413, "The form is larger than any message can be. Nothing was done.");
    }
    Map<String, String> parameters = decode(query);
    parameters.putAll(decode(new String(form, UTF_8)));
    String path = uri.getRawPath().substring(basePath.length());
    return new Request(
        exchange.getRequestMethod(),
        basePath,
        path,
        parameters,
        headers,
        USER,
        Map.of(),
        FORM_ENCODING);
  }

  private static Map<String, String> decode(String fields) {
    Map<String, String> decoded = new HashMap<>();
    try {
      for (String field : fields.split("&", 0)) {
        String[] parts = field.split("=", 2);
        String value = parts.length == 2 ? URLDecoder.decode(parts[1], UTF_8) : "";
        decoded.put(URLDecoder.decode(parts[0], UTF_8), value);
      }
    } catch (IllegalArgumentException badEscape) {
      throw new HttpError(400, "The request is not URL-encoded. Nothing was done.");
    }
    return decoded;
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
