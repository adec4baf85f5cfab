package dev.mailroom.spring.internal.console;

import dev.mailroom.console.internal.Console;
import dev.mailroom.console.internal.http.Request;
import dev.mailroom.console.internal.http.Response;
import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;

/** Passes the requests that the application's security has let through to the console. */
public final class ConsoleServlet extends HttpServlet {
  private static final long serialVersionUID = 1;
  private static final String MULTIPART = "multipart/form-data";

  /**
   * An edited body arrives as a file, because URL-encoding can triple a body of 1 MiB, and Tomcat
   * takes 2 MB of fields. A body of 16 MiB fits, and one of up to 2 MiB is never written to disk.
   */
  public static final MultipartConfigElement UPLOADS =
      new MultipartConfigElement("", -1, 33 << 20, 2 << 20);

  private final transient Console console;
  private final String role;

  /** An empty role lets in everyone who reaches the servlet. */
  public ConsoleServlet(Console console, String role) {
    this.console = console;
    this.role = role;
  }

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response)
      throws IOException, ServletException {
    Response answer =
        role.isEmpty() || request.isUserInRole(role)
            ? console.handle(read(request))
            : refusal(request);
    response.setStatus(answer.status());
    answer
        .headers()
        .forEach(
            (name, value) -> {
              if (name.equals("Set-Cookie")) {
                response.addHeader(name, value);
              } else {
                response.setHeader(name, value);
              }
            });
    response.getOutputStream().write(answer.bytes());
  }

  private Response refusal(HttpServletRequest request) {
    return Response.of(
        request.getUserPrincipal() == null ? 401 : 403,
        "text/plain",
        "The console is for signed-in users with the role "
            + role
            + ", which mailroom.console.role names.\n");
  }

  private static Request read(HttpServletRequest request) throws IOException, ServletException {
    Map<String, String> parameters = new HashMap<>();
    request
        .getParameterMap()
        .forEach((name, values) -> parameters.put(name, values[values.length - 1]));
    if (String.valueOf(request.getContentType()).startsWith(MULTIPART)) {
      // The pages are in UTF-8, whatever the application tells the container about its own forms.
      for (Part part : request.getParts()) {
        try (InputStream in = part.getInputStream()) {
          parameters.put(part.getName(), new String(in.readAllBytes(), StandardCharsets.UTF_8));
        }
      }
    }
    Map<String, String> headers = new HashMap<>();
    for (String name : Collections.list(request.getHeaderNames())) {
      headers.put(name, String.join("; ", Collections.list(request.getHeaders(name))));
    }
    Principal user = request.getUserPrincipal();
    return new Request(
        request.getMethod(),
        request.getContextPath() + request.getServletPath(),
        Objects.requireNonNullElse(request.getPathInfo(), ""),
        parameters,
        headers,
        user == null ? null : user.getName(),
        csrfField(request),
        MULTIPART);
  }

  /**
   * Spring Security, if it is there, leaves the token that it expects of a form in this attribute.
   */
  private static Map<String, String> csrfField(HttpServletRequest request) {
    Object token = request.getAttribute("_csrf");
    if (token == null) {
      return Map.of();
    }
    BeanWrapper properties = PropertyAccessorFactory.forBeanPropertyAccess(token);
    return Map.of(
        String.valueOf(properties.getPropertyValue("parameterName")),
        String.valueOf(properties.getPropertyValue("token")));
  }
}
