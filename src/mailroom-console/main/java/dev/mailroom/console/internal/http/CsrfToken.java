package dev.mailroom.console.internal.http;

import java.util.List;
import java.util.Optional;

/**
 * Keeps other sites from submitting the console's forms. A form has to repeat a random cookie,
 * which another site cannot read. No process keeps the token, so any replica can check it.
 */
public final class CsrfToken {
  public static final String FIELD = "mailroom-csrf";

  private static final int BYTES = 16;

  private final Request request;
  private final String token;
  private final boolean isNew;

  /** Takes the browser's token, or makes one if it has none. */
  public CsrfToken(Request request) {
    Optional<String> known =
        Secrets.cookies(request.headers(), FIELD)
            .filter(value -> value.matches("[0-9a-f]{" + 2 * BYTES + "}"))
            .findFirst();
    this.request = request;
    this.token = known.orElseGet(() -> Secrets.random(BYTES));
    this.isNew = known.isEmpty();
  }

  public String value() {
    return token;
  }

  /** Throws unless the request comes from one of the console's own forms. */
  public void check() {
    // A neighbouring host or port can plant a cookie, but cannot make the browser lie about this.
    String site = request.headers().getOrDefault("Sec-Fetch-Site", "none");
    if (!List.of("same-origin", "none").contains(site)
        || !Secrets.areEqual(token, request.parameter(FIELD).orElse(""))) {
      throw new HttpError(
          403,
          "This form has expired, or came from another site, so nothing was done. Open the page again, with cookies allowed.");
    }
  }

  /** Gives the browser the token, if it lacks it. */
  public Response addTo(Response response) {
    return isNew
        ? response.with("Set-Cookie", Secrets.cookie(FIELD, token, request.basePath()))
        : response;
  }
}
