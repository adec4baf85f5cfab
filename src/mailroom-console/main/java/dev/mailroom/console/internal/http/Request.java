package dev.mailroom.console.internal.http;

import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP request that the host has already let in.
 *
 * @param basePath where the console is mounted, as a browser writes it: "/admin/mailroom", or ""
 * @param path the rest of the path, such as "/failed"
 * @param parameters the decoded fields of the query and of the form
 * @param headers the headers, whose names can be in any case
 * @param user the signed-in user's name for the action log, if the host knows one
 * @param hostFields hidden fields that the host needs in each form, such as its own CSRF token
 * @param formEncoding the media type in which the host wants browsers to submit forms
 */
public record Request(
    String method,
    String basePath,
    String path,
    Map<String, String> parameters,
    Map<String, String> headers,
    @Nullable String user,
    Map<String, String> hostFields,
    String formEncoding) {
  public Request {
    basePath = basePath.replaceFirst("/+$", "");
    Map<String, String> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    anyCase.putAll(headers);
    headers = Collections.unmodifiableMap(anyCase);
  }

  /** Returns a parameter, unless it is missing or empty. */
  public Optional<String> parameter(String name) {
    return Optional.ofNullable(parameters.get(name)).filter(value -> !value.isEmpty());
  }

  public String required(String name) {
    return parameter(name)
        .orElseThrow(
            () -> new HttpError(400, "The request has no \"" + name + "\". Start from a list."));
  }

  /** Returns a parameter that is a whole number, or 0 if it is missing. */
  public long count(String name) {
    String text = parameter(name).orElse("0");
    if (!text.matches("\\d{1,18}")) {
      throw new HttpError(400, "\"" + name + "\" takes a whole number.");
    }
    return Long.parseLong(text);
  }

  /** Leaves out the parameters and headers, which hold bodies and tokens. */
  @Override
  public String toString() {
    return method + " " + path;
  }
}
