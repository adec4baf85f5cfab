package dev.mailroom.console.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;

/** An HTTP response. The host sends all its headers, and its body unless the method is HEAD. */
public record Response(int status, Map<String, String> headers, String body) {
  private static final Map<String, String> PROTECTION =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
          // An application's CORS rules would refuse a form under "no-referrer", because the
          // browser then sends the Origin "null".
          "Referrer-Policy",
          "same-origin",
          "X-Content-Type-Options",
          "nosniff",
          "Cache-Control",
          "no-store");

  /** Creates a response that a browser neither stores, frames nor lets load from elsewhere. */
  public static Response of(int status, String mediaType, String body) {
    return new Response(status, PROTECTION, body)
        .with("Content-Type", mediaType + "; charset=utf-8");
  }

  public static Response redirect(String location) {
    return of(303, "text/plain", "").with("Location", location);
  }

  public Response with(String header, String value) {
    Map<String, String> all = new HashMap<>(headers);
    all.put(header, value);
    return new Response(status, Map.copyOf(all), body);
  }

  public byte[] bytes() {
    return body.getBytes(UTF_8);
  }
}
