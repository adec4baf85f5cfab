package dev.mailroom.console.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LoopbackServerTest {
  private final List<Request> admitted = new CopyOnWriteArrayList<>();
  private LoopbackServer server;
  private String base;
  private String host;

  @BeforeEach
  void start() throws IOException {
    server =
        new LoopbackServer(
            0,
            request -> {
              admitted.add(request);
              return Response.of(200, "text/plain", "a page");
            });
    base = server.link().getPath();
    host = "Host: " + server.link().getAuthority();
  }

  @AfterEach
  void stop() {
    server.close();
  }

  private String send(String line, String form, String... headers) throws IOException {
    try (Socket socket =
        new Socket(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), server.link().getPort())) {
      String request =
          "%s HTTP/1.1\r\n%s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
              .formatted(line, String.join("\r\n", headers), form.length(), form);
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  private String openTheLink(String hostHeader) throws IOException {
    return send("GET " + base + "?" + server.link().getQuery(), "", hostHeader);
  }

  @Test
  void answers401WithoutTheToken() throws IOException {
    for (String path :
        List.of("/", "/failed", base, base + "console.css", base + "?token=", base + "?token=0")) {
      assertThat(send("GET " + path, "", host)).startsWith("HTTP/1.1 401").doesNotContain(base);
      assertThat(send("POST " + path, "", host, "Cookie: mailroom-token=0"))
          .startsWith("HTTP/1.1 401");
    }
    assertThat(admitted).isEmpty();
  }

  @Test
  void givesTheLinksHolderACookieForItsOwnPathOnly() throws IOException {
    String response = openTheLink(host);
    Matcher cookie =
        Pattern.compile("(?i)set-cookie: ([^;]+); Path=([^;]+); HttpOnly").matcher(response);

    assertThat(cookie.find()).as(response).isTrue();
    assertThat(cookie.group(2) + "/").isEqualTo(base).hasSizeGreaterThan(16);
    assertThat(response).containsIgnoringCase("Referrer-Policy: same-origin");
    String cookies = "Cookie: other=1; " + cookie.group(1);
    assertThat(send("POST " + base + "edit?key=k", "body=%C3%A9+%26", host, cookies))
        .endsWith("a page");
    assertThat(admitted.get(1).path()).isEqualTo("/edit");
    assertThat(admitted.get(1).parameters()).isEqualTo(Map.of("key", "k", "body", "é &"));
    assertThat(send("POST " + base + "edit", "body=%", host, cookies)).startsWith("HTTP/1.1 400");
  }

  @Test
  void answersOnlyToTheNamesOfLoopback() throws IOException {
    for (String name : List.of("shop.test", "localhost.shop.test", "127.0.0.1.shop.test:80", "")) {
      assertThat(openTheLink("Host: " + name)).startsWith("HTTP/1.1 403");
    }
    assertThat(admitted).isEmpty();
    assertThat(openTheLink("Host: localhost:9000")).endsWith("a page");
  }
}
